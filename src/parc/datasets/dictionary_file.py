"""A user's bilingual dictionary: a table with the columns `word` and `translation`, or a .txt file."""

import logging
import re
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from parc.datasets.codebook_file import table_fields
from parc.errors import ParcError
from parc.formats.file import MissingColumn, TableFile
from parc.formats.reading import open_table
from parc.storage.places import ENGLISH_WORDS
from parc.text import tidy

COLUMNS = "A dictionary needs `word`, in English or the pool's language, and `translation`."
SEPARATORS = ["\t", "=", " - ", " – ", "|", ":", ";", ","]  # in the order in which they are tried
ANY_SEPARATOR = re.compile(r"\s*[,:=]\s*|\s+")
COMMENT = "# "
FEWEST_JUDGED = 10  # entries, to tell which side is English

log = logging.getLogger(__name__)


def read_dictionary(
    path: str, encoding: str | None = None, sheet: str | None = None, in_config: bool = True
) -> dict[str, list[str]]:
    file = TableFile(Path(path).expanduser(), "word", encoding=encoding, sheet=sheet)
    options = {setting: file.options[setting] for setting in ("encoding", "sheet") if in_config}
    try:
        table = open_table(replace(file, options=options), two_fields_a_line=True)
        pairs = list(table_fields(table, "translation"))
    except MissingColumn as error:
        raise ParcError(f"{error} {COLUMNS}") from None
    if table.format == "txt":
        pairs = _split_lines([line for line, _ in pairs if not line.startswith(COMMENT)], path)
    elif table.find("translation") is None:
        raise ParcError(f"{path} has no column 'translation'. {COLUMNS}")

    entries: dict[str, set[str]] = {}
    for word, translation in pairs:
        if word and translation:
            entries.setdefault(word.casefold(), set()).add(translation)
    if not entries:
        raise ParcError(f"{path} has no word with a translation. Give a word and its translation on each line.")
    _warn_if_swapped(entries, path)
    return {word: sorted(translations) for word, translations in entries.items()}


def _split_lines(lines: list[str], path: str) -> list[tuple[str, str | None]]:
    if _are_most(line.count("\t") > 1 for line in lines):
        raise ParcError(f"{path} has more than two columns. Keep the word and its translation, or save it as a table.")
    separator = _separator_of(lines)
    pairs = []
    for line in lines:
        if "\t" in line:
            word, _, translation = line.partition("\t")
        elif separator and separator in line:
            word, _, translation = line.partition(separator)
        else:
            word, translation = [*ANY_SEPARATOR.split(line, maxsplit=1), ""][:2]
        pairs.append((word.strip(), tidy(translation)))
    return pairs


def _separator_of(lines: list[str]) -> str | None:
    """The one that most lines have after a single word. In `dog wulu, wuluw`, the comma is not it."""

    def is_after_a_word(separator: str, line: str) -> bool:
        word, found, _ = line.removeprefix("to ").partition(separator)
        return bool(found) and len(word.split()) == 1 and not any(other in word for other in SEPARATORS)

    for separator in SEPARATORS:
        if _are_most(is_after_a_word(separator, line) for line in lines):
            return separator
    for separator in SEPARATORS[:-2]:  # in a list of phrases, only marks that no translation would have
        if _are_most(separator in line for line in lines):
            return separator
    return None


def _warn_if_swapped(entries: dict[str, set[str]], path: str) -> None:
    if len(entries) < FEWEST_JUDGED:
        return
    english = set(ENGLISH_WORDS.read_text("utf-8").split())
    words_are_english = _are_most(word in english for word in entries)
    translations = [translation.casefold() for found in entries.values() for translation in found]
    if not words_are_english and _are_most(translation in english for translation in translations):
        log.warning("In %s the translations are English, and the words are not. For an English pool, swap them.", path)


def _are_most(conditions: Iterable[bool]) -> bool:
    met = list(conditions)
    return 2 * sum(met) > len(met)
