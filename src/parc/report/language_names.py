"""Languages as a reader knows them."""

from parc.datasets.languages import base, find

RIGHT_TO_LEFT = {"Arab", "Hebr", "Nkoo", "Syrc", "Thaa"}


class LanguageCode(str):
    """A table's entry that people see with the language's name. In a TSV it is the code alone."""


def language_name(code: str) -> str:
    """`Swahili, human` for `sw-human`. A code that is not in the language table is its own name."""
    language = find(code)
    if language is None:
        return code
    variant = code.removeprefix(base(code)).replace("-", ", ")
    return language.name + variant


def name_and_code(code: str) -> str:
    language = find(code)
    if language is None or language.name == code:
        return str(code)
    return f"{language.name} ({code})"


def is_right_to_left(code: str) -> bool:
    language = find(code)
    return language is not None and language.script in RIGHT_TO_LEFT
