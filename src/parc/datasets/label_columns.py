"""A table that has a column for each label, which says whether that label applies."""

import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from parc.errors import ParcError
from parc.formats.table import Chunk, Table, as_text
from parc.text import label_key

# With TRUE and FALSE as Excel saves them in French, Spanish, Portuguese and German.
YES = {"1", "true", "t", "yes", "y", "x", "×", "✓", "✔", "✔️", "☑", "✅", "vrai", "verdadero", "verdadeiro", "wahr"}
NO = {"0", "false", "f", "no", "n", "-", "–", "☐", "faux", "falso", "falsch"}
NUMBER = re.compile(r"([01])(?:[.,]0+)?(?:e[-+]?0+)?")  # numpy saves 1 as 1.000000000000000000e+00


@dataclass(frozen=True)
class LabelColumns:
    source: str
    positions: dict[str, int]  # by label

    @classmethod
    def find(cls, table: Table, classes: Sequence[str], taken: Collection[int | None]) -> LabelColumns | None:
        """None if it has no such columns. Those that are `taken` hold something else, such as the text."""
        found = {label: table.find(label) for label in classes}
        columns = cls(table.file.name, {label: at for label, at in found.items() if at is not None and at not in taken})
        missing = [label for label in classes if label not in columns.positions]
        if not missing:
            return columns
        if flagged := columns._first_with_flags(table):
            raise ParcError(
                f"{table.file.name} has a 0/1 column for the label {flagged!r}, and none for {missing[0]!r}. "
                "Give every label a column, even an empty one."
            )
        return None

    def cells(self, chunk: Chunk) -> list[str | None]:
        """Each row's labels as a list in JSON. None where all its cells are empty."""
        columns = [self._flags(chunk, label) for label in self.positions]
        return [self._cell(flags) for flags in zip(*columns, strict=True)]

    def _cell(self, flags: Sequence[bool | None]) -> str | None:
        if all(flag is None for flag in flags):
            return None
        return json.dumps([label for label, flag in zip(self.positions, flags, strict=True) if flag])

    def _flags(self, chunk: Chunk, label: str) -> list[bool | None]:
        flags: list[bool | None] = []
        for line, cell in zip(chunk.numbers, chunk.values(self.positions[label]), strict=True):
            key = _key(cell)
            if key in YES or key in NO:
                flags.append(key in YES)
            elif key == label_key(label):  # a survey's export repeats the name of a box that was ticked
                flags.append(True)
            elif not key:
                flags.append(None)
            else:
                raise ParcError(
                    f"{self.source}, line {line}: the column {label!r} has {str(cell)[:80]!r}. "
                    "Write 1 where that label applies, and 0 or nothing where it does not."
                )
        return flags

    def _first_with_flags(self, table: Table) -> str | None:
        """A column may also have a label's name by chance."""
        chunk = next(table.chunks(), None) if self.positions else None
        if chunk is None:
            return None
        for label, at in self.positions.items():
            keys = set(map(_key, chunk.values(at))) - {""}
            if keys and keys <= YES | NO | {label_key(label)}:
                return label
        return None


def _key(cell: Any) -> str:
    return _key_of_text(as_text(cell) or "")


@lru_cache(maxsize=256)  # a column has few values, in very many cells
def _key_of_text(text: str) -> str:
    key = label_key(text)
    number = NUMBER.fullmatch(key)
    return number[1] if number else key
