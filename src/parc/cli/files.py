"""The files that a command reads, and the options that belong to each."""

import logging
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from parc.datasets.reader import RowReader
from parc.errors import ParcError
from parc.formats.file import MissingColumn, TableFile

SHARED_OPTIONS = {"text_b_column": "--text-b-column", "label_column": "--label-column"}
INPUT_OPTIONS = SHARED_OPTIONS | {
    "language_column": "--language-column",
    "text_column": "--text-column",
    "encoding": "--encoding",
    "sheet": "--sheet",
}
POOL_OPTIONS = SHARED_OPTIONS | {
    "text_column": "--pool-text-column",
    "encoding": "--pool-encoding",
    "sheet": "--pool-sheet",
}

log = logging.getLogger(__name__)


@contextmanager
def readable(file: TableFile) -> Iterator[TableFile]:
    """A pipe can be read only once, so it is copied to a private file."""
    is_stdin = str(file.path) == "-"
    if not (is_stdin or file.path.is_fifo()):
        yield file
        return
    if is_stdin and (sys.stdin is None or sys.stdin.closed):
        raise ParcError("Standard input is closed, or has been read already. Name a file instead of -.")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"piped{file.path.suffix}")
        with sys.stdin.buffer if is_stdin else file.path.open("rb") as pipe, path.open("wb") as copy:
            shutil.copyfileobj(pipe, copy)
        yield replace(file, path=path, shown_as="standard input" if is_stdin else file.name)


@dataclass(frozen=True)
class PoolFiles:
    """What --pool and its options say."""

    paths: list[str]
    input: TableFile  # whose columns' names the pool may share
    text_column: str | None
    encoding: str | None
    sheet: str | None

    @contextmanager
    def opened(self) -> Iterator[list[RowReader]]:
        for setting in ("text_column", "encoding", "sheet"):
            if getattr(self, setting) is not None and not self.paths:
                log.warning("There is no --pool, so %s is not used.", POOL_OPTIONS[setting])
        with ExitStack() as stack:
            yield [self._open(stack.enter_context(readable(self._file(path)))) for path in self.paths]

    def _file(self, path: str) -> TableFile:
        return replace(
            self.input,
            path=Path(path),
            text_column=self.text_column or self.input.text_column,
            encoding=self.encoding,
            sheet=self.sheet,
            options=POOL_OPTIONS,
            shown_as=None,
        )

    def _open(self, file: TableFile) -> RowReader:
        """--text-column may be meant for the input alone."""
        if self.text_column or file.text_column == "text":
            return RowReader.open(file)
        try:
            reader = RowReader.open(file)
            if reader.table.format != "txt":
                return reader
        except MissingColumn:
            pass
        return RowReader.open(replace(file, text_column="text"))
