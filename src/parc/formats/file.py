"""A file to read as a table, and the errors that say which setting would put it right."""

import codecs
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from parc.errors import ParcError

MAX_LINE = 1 << 26  # characters
BYTE_ORDER_MARK = "\ufeff"
CONFIG_KEYS = {
    key: f"`{key}:` in the config" for key in ("text_column", "text_b_column", "label_column", "encoding", "sheet")
}


class MissingColumn(ParcError):
    pass


@dataclass(frozen=True)
class TableFile:
    path: Path
    text_column: str = "text"
    text_b_column: str | None = None
    label_column: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    # How the user sets the fields above for this file, such as {"sheet": "--pool-sheet"}. Some have no way.
    options: Mapping[str, str] = field(default_factory=lambda: CONFIG_KEYS)
    shown_as: str | None = None  # in messages, where the path is only a copy's

    @property
    def name(self) -> str:
        return self.shown_as or str(self.path)

    def remedy(self, advice: str, alternative: str, setting: str) -> str:
        """The `alternative` is offered only if the user has an option for `setting`."""
        if setting in self.options:
            return f"{advice}, or {alternative} with {self.options[setting]}."
        return f"{advice}."

    def missing_column(self, column: str, setting: str, found: Sequence[str], note: str = "") -> MissingColumn:
        names = ", ".join(" ".join(name.split()) for name in found)
        remedy = self.remedy("Rename the column", "name it", setting)
        return MissingColumn(
            f"{self.name} has no column {column!r} (found: {names[:300] or 'nothing'}). {remedy}{note}"
        )

    def text_encoding(self) -> str:
        """The one that the user named, or that a byte order mark declares, or else UTF-8."""
        if self.encoding and codecs.lookup(self.encoding).name != "utf-8":
            return self.encoding
        with self.path.open("rb") as file:
            return json.detect_encoding(file.read(4))

    def has_byte_order_mark(self) -> bool:
        """Excel writes one, and takes a CSV file for UTF-8 only if it has one."""
        with self.path.open("rb") as file:
            return file.read(3).startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))

    def is_utf16(self) -> bool:
        """As is what Excel calls Unicode text."""
        return codecs.lookup(self.text_encoding()).name.startswith("utf-16")

    def lines(self, longest: int = MAX_LINE) -> Iterator[str]:
        """With their line ends."""
        try:
            file = self.path.open(encoding=self.text_encoding(), newline="")
        except LookupError:
            raise ParcError(f"Unknown encoding {self.encoding!r}. Try cp1252, latin-1 or utf-16.") from None
        try:
            with file:
                for number, line in enumerate(iter(partial(file.readline, longest + 1), ""), 1):
                    if len(line) > longest:
                        raise ParcError(
                            f"{self.name}, line {number}: the line is over the limit of {longest:,} characters. "
                            "Put each row on a line of its own."
                        )
                    if number == 1:  # some encodings, such as utf-16-le, leave the mark in the text
                        line = line.removeprefix(BYTE_ORDER_MARK)
                    yield line
        except UnicodeError:
            remedy = self.remedy("Save it as UTF-8", "name its encoding, such as cp1252,", "encoding")
            raise ParcError(f"{self.name} is not {self.encoding or 'UTF-8'} text. {remedy}") from None
