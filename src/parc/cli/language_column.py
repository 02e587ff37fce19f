"""The column that says which language each row is in."""

import logging
from dataclasses import dataclass

from parc.datasets import languages
from parc.errors import ParcError
from parc.formats.table import Chunk, Table, as_text
from parc.text import tidy

MOST_VALUES = 2000  # far more than there are languages in any file
MOST_NAMED = 5  # in a warning

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LanguageColumn:
    position: int
    codes: dict[str, str | None]  # of each value in the column; None for one that names no language that we know

    @classmethod
    def of(cls, table: Table, name: str) -> LanguageColumn:
        position = table.require(name, "language_column")
        values: dict[str, None] = {}
        for chunk in table.chunks():
            values |= dict.fromkeys(filter(None, _values(chunk, position)))
            if len(values) > MOST_VALUES:
                raise ParcError(f"The column {name!r} has over {MOST_VALUES:,} values. Name the one with languages.")
        found = {value: languages.find(value) for value in values}
        if unknown := [value for value, language in found.items() if language is None]:
            shown = ", ".join(repr(value[:40]) for value in unknown[:MOST_NAMED])
            message = "In the column %r, these name no known language and get no dictionary (%d in all): %s."
            log.warning(message, name, len(unknown), shown)
        return cls(position, {value: language.code if language else None for value, language in found.items()})

    @property
    def languages(self) -> list[str]:
        return sorted({code for code in self.codes.values() if code})

    def values(self, chunk: Chunk) -> list[str | None]:
        return _values(chunk, self.position)

    def languages_of(self, chunk: Chunk) -> list[str | None]:
        return [self.codes[value] if value else None for value in self.values(chunk)]


def _values(chunk: Chunk, position: int) -> list[str | None]:
    return [tidy(as_text(cell)) for cell in chunk.values(position)]
