"""Files that give each word or label a second field: a bilingual dictionary, and a codebook."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from parc.errors import ParcError
from parc.formats.file import TableFile
from parc.formats.reading import open_table
from parc.formats.table import Table, as_text
from parc.text import tidy

DESCRIPTION_COLUMNS = ("description", "definition", "meaning")  # the first of them that a codebook has

log = logging.getLogger(__name__)


def read_dictionary(
    path: str, encoding: str | None = None, sheet: str | None = None, in_config: bool = True
) -> dict[str, list[str]]:
    """From a table with the columns `word` and `translation`, or a .txt file with a word and its translation a line."""
    file = TableFile(Path(path).expanduser(), "word", encoding=encoding, sheet=sheet)
    options = {setting: file.options[setting] for setting in ("encoding", "sheet") if in_config}
    table = open_table(replace(file, options=options), two_fields_a_line=True)
    if table.format != "txt" and table.find("translation") is None:
        raise ParcError(f"{path} has no column 'translation'. A dictionary needs `word` and `translation`.")
    entries: dict[str, set[str]] = {}
    for word, translation in _pairs(table, "translation", r"\s*[,:=]\s*|\s+"):
        if translation:
            entries.setdefault(word.casefold(), set()).add(translation)
    if not entries:
        raise ParcError(f"{path} has no word with a translation. Give a word and its translation on each line.")
    return {word: sorted(translations) for word, translations in entries.items()}


def read_codebook(file: TableFile) -> dict[str, str]:
    """Each label's description, or else its name. A line of a .txt file is `label: description`."""
    table = open_table(replace(file, text_column="label"), two_fields_a_line=True)
    descriptions: dict[str, list[str]] = {}
    for label, description in _pairs(table, _description_column(table), r":\s"):
        known = descriptions.setdefault(label, [])
        if description and description not in known:
            known.append(description)
    return {label: " ".join(parts) or label for label, parts in descriptions.items()}


def _description_column(table: Table) -> str:
    for name in DESCRIPTION_COLUMNS:
        if table.find(name) is not None:
            return name
    if len(table.header) > 1:
        log.warning(
            "%s has no column 'description' (found: %s), so only the labels' names are used.",
            *(table.file.name, ", ".join(table.header)[:200]),
        )
    return DESCRIPTION_COLUMNS[0]


def _pairs(table: Table, second_column: str, separator: str) -> Iterator[tuple[str, str | None]]:
    """A line of text is cut at its first tab, or failing that at `separator`."""
    first = table.require(table.file.text_column)
    second = table.find(second_column)
    for chunk in table.chunks():
        for row in chunk.rows():
            key = tidy(as_text(row[first])) or ""
            value = None if second is None else as_text(row[second])
            if table.format == "txt":
                key, *rest = re.split("\t" if "\t" in key else separator, key, maxsplit=1)
                value = "".join(rest)
            if key:
                yield key.strip(), tidy(value)
