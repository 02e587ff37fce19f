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
# Each in the order in which they are tried. The second kind also occur within a translation.
PLAIN_SEPARATORS = ["\t", "=", " - ", " – ", "|"]
PUNCTUATION = [":", ";", ","]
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
    lines = [re.sub("\t+", "\t", line.strip()) for line in lines if line.strip()]
    usual = _usual_separator(lines)
    if usual and _is_a_wider_table(lines, usual):
        raise ParcError(f"{path} has more than two columns. Keep the word and its translation, or save it as a table.")
    pairs = []
    for line in lines:
        word, _, translation = line.partition(_separator_in(line, usual))
        pairs.append((word.strip(), tidy(translation)))
    if alone := [word for word, translation in pairs if not translation]:
        log.warning("%s has no translation in %d of its %d lines, such as %r.", path, len(alone), len(lines), alone[0])
    return pairs


def _usual_separator(lines: list[str]) -> str | None:
    """The one that most lines have. In `dog wulu, wuluw`, the comma is not it, as two words are always before it."""
    for separator in PLAIN_SEPARATORS + PUNCTUATION:
        if not _are_most(separator in line[:-1] for line in lines):
            continue
        if separator in PLAIN_SEPARATORS or any(_follows_first_word(separator, line) for line in lines):
            return separator
    return ": " if _are_most(": " in line for line in lines) else None


def _separator_in(line: str, usual: str | None) -> str:
    if usual and usual in line and "\t" not in line:
        return usual
    for separator in PLAIN_SEPARATORS:
        if separator in line:
            return separator
    return next((mark for mark in PUNCTUATION if _follows_first_word(mark, line)), " ")


def _follows_first_word(mark: str, line: str) -> bool:
    before, found, _ = line.removeprefix("to ").partition(mark)
    return bool(found) and len(before.split()) == 1 and not any(other in before for other in PUNCTUATION)


def _is_a_wider_table(lines: list[str], separator: str) -> bool:
    counts = [line.count(separator) for line in lines]
    if separator == "\t":
        return _are_most(count > 1 for count in counts)
    return len(lines) > 1 and min(counts) == max(counts) > 1  # a list of translations would vary in length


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
