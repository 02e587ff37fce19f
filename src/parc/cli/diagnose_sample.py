"""The rows that `parc diagnose` reads. Which they are does not depend on the file's order."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from parc.cli.language_column import LanguageColumn
from parc.datasets.reader import RowReader
from parc.datasets.rows import joined, stable_hash
from parc.errors import ParcError

CHARACTERS = 300  # of a text
SCANNED = 200_000  # the rows at a file's top, of which some are drawn


def drawn(readers: Sequence[RowReader], count: int) -> list[str]:
    return _some({text for reader in readers for _, text in _scanned(reader, None)}, count)


def drawn_by_group(reader: RowReader, column: LanguageColumn, count: int) -> dict[str | None, list[str]]:
    """The largest group first."""
    groups: dict[str | None, set[str]] = defaultdict(set)
    sizes = Counter[str | None]()
    for value, text in _scanned(reader, column):
        groups[value].add(text)
        sizes[value] += 1
    return {value: _some(groups[value], count) for value, _ in sizes.most_common()}


def _some(texts: set[str], count: int) -> list[str]:
    return sorted(sorted(texts, key=stable_hash)[:count])


def _scanned(reader: RowReader, column: LanguageColumn | None) -> Iterator[tuple[str | None, str]]:
    has_text = False
    for chunk in reader.table.chunks():
        texts = joined(reader.rows(chunk)).str.head(CHARACTERS)
        values = column.values(chunk) if column else [None] * len(texts)
        for value, text in zip(values, texts, strict=True):
            if text:
                has_text = True
                yield value, text
        if chunk.numbers[-1] >= SCANNED:
            break
    if not has_text:
        file = reader.table.file
        raise ParcError(f"{file.name} has no rows with text in the column {file.text_column!r}.")
