"""A file of labels and their descriptions."""

import logging
import re
from collections.abc import Iterator
from dataclasses import replace

from parc.formats.file import TableFile
from parc.formats.reading import open_table
from parc.formats.table import Table, as_text
from parc.text import tidy

DESCRIPTION_COLUMNS = ("description", "definition", "meaning")  # the first of them that a codebook has

log = logging.getLogger(__name__)


def read_codebook(file: TableFile) -> dict[str, str]:
    """Each label's description, or else its name. A line of a .txt file is `label: description`."""
    table = open_table(replace(file, text_column="label"), two_fields_a_line=True)
    descriptions: dict[str, list[str]] = {}
    for label, description in _entries(table):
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
            table.file.name,
            ", ".join(table.header)[:200],
        )
    return DESCRIPTION_COLUMNS[0]


def _entries(table: Table) -> Iterator[tuple[str, str | None]]:
    """A line of text is cut at its first tab, or failing that at a colon."""
    for label, description in table_fields(table, _description_column(table)):
        if table.format == "txt":
            label, *rest = re.split("\t" if "\t" in label else r":\s", label, maxsplit=1)
            description = tidy("".join(rest))
        if label:
            yield label.strip(), description


def table_fields(table: Table, second_column: str) -> Iterator[tuple[str, str | None]]:
    """The text column and one more. Of a .txt file, each whole line comes first."""
    first = table.require(table.file.text_column)
    second = table.find(second_column)
    for chunk in table.chunks():
        for row in chunk.rows():
            if key := tidy(as_text(row[first])):
                yield key, None if second is None else tidy(as_text(row[second]))
