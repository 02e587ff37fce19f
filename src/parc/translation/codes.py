"""What each translator calls a language."""

from collections.abc import Mapping

lazy from deep_translator.constants import MY_MEMORY_LANGUAGES_TO_CODES as by_name

from parc.datasets import languages
from parc.datasets.languages import Language
from parc.errors import ParcError

# By service: the language table's code, and the service's own where that differs.
SERVICE_CODES = {
    "deepl": {"ku": "kmr", "pt": "pt-BR", "zh": "zh-Hans"},
    "libre": {"zh-Hant": "zt"},
    "microsoft": {
        "ckb": "ku",
        "hmn": "mww",
        "ku": "kmr",
        "lg": "lug",
        "mn": "mn-Cyrl",
        "ny": "nya",
        "rn": "run",
        "sr": "sr-Cyrl",
        "tl": "fil",
        "zh": "zh-Hans",
    },
    "mymemory": {
        "arz": "ar-EG",
        "gom": "kok-IN",
        "ks": "kas-IN",
        "ks-Deva": "ks-IN",
        "ku": "kmr-TR",
        "om": "gaz-ET",
        "sr": "sr-Cyrl-RS",
        "zh-Hant": "zh-TW",
    },
    "yandex": {"nb": "no"},
}
# Microsoft reads our `ku` as Central Kurdish, and our `sr` as Serbian in Latin letters.
MISREAD_CODES = {("microsoft", "ku"), ("microsoft", "sr")}


def translator_codes(service: str | None, source: str, target: str, given: Mapping[str, str]) -> list[str]:
    """The two codes to send. A local model's depend on its tokenizer, so it is given ours."""
    return [given.get(name) or _code(service, name) for name in (source, target)]


def table_code(service: str | None, code: str) -> str:
    """The language table's code for a service's own, if it means the same to the service. Otherwise `code`."""
    for ours, theirs in SERVICE_CODES.get(service or "", {}).items():
        if theirs == code and (service, ours) not in MISREAD_CODES:
            return ours
    return code


def _code(service: str | None, name: str) -> str:
    language = languages.find(name)
    if language and (code := _service_code(service, language)):
        return code
    raise ParcError(
        f"translator: {service or 'the language table'} has no language {name!r}. "
        f"If the translator does know it, give its code, as in `codes: {{{name}: xx}}`."
    )


def _service_code(service: str | None, language: Language) -> str | None:
    if code := SERVICE_CODES.get(service or "", {}).get(language.code):
        return code
    if service == "google":
        return language.google
    if service == "mymemory":
        return _mymemory_code(language)
    return language.code


def _mymemory_code(language: Language) -> str | None:
    if code := by_name.get(language.name.lower()):
        return code
    return next((code for code in by_name.values() if code.startswith(f"{language.code}-")), None)
