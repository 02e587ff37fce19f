"""What each translator calls a language."""

from collections.abc import Mapping

from parc.data import languages
from parc.errors import ParcError


def translator_codes(service: str | None, source: str, target: str, given: Mapping[str, str]) -> list[str]:
    """The two codes to send. A local model's depend on its tokenizer, so it is given ours."""
    return [given.get(name) or _code(service, name) for name in (source, target)]


def _code(service: str | None, name: str) -> str:
    language = languages.find(name)
    code = None
    if language and service == "google":
        code = language.google
    elif language and service == "mymemory":
        from deep_translator.constants import MY_MEMORY_LANGUAGES_TO_CODES as listed

        regional = (one for one in listed.values() if one.split("-")[0] == language.code)
        code = listed.get(language.name.lower()) or next(regional, None)
    elif language:
        code = language.code
    if not code:
        raise ParcError(
            f"translator: {service or 'the language table'} has no language {name!r}. "
            f"If the translator does know it, give its code, as in `codes: {{{name}: xx}}`."
        )
    return code
