"""Where `parc classify` writes: a file that appears whole or not at all, and replaces nothing that it should not."""

import errno
import logging
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from parc.cli.options import Options
from parc.errors import ParcError
from parc.estimators.saving import FILES, is_saved_classifier
from parc.formats.reading import FORMATS
from parc.formats.table import Chunk, Table
from parc.formats.writing import WRITABLE, Column, write_rows
from parc.storage.files import atomic
from parc.storage.permissions import is_read_only, mode_of_copy
from parc.text import name_key

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Output:
    options: Options
    source: Table

    @property
    def path(self) -> Path:
        return Path(self.options.output)

    @property
    def format(self) -> str:
        suffix = self.path.suffix.lower()
        if suffix == ".xlsm" and self.source.file.path.suffix.lower() != ".xlsm":
            raise ParcError("Only an .xlsm input can be written as .xlsm. Write .xlsx instead.")
        if self.options.format:
            kind = self.options.format
        elif suffix == ".json" and self.source.format == "json":
            return "json"
        elif suffix:
            kind = FORMATS.get(suffix, suffix)
        else:
            kind = {"tsv": "tsv", "jsonl": "jsonl", "json": "jsonl"}.get(self.source.format, "csv")
        if kind == "txt":
            return "tsv"
        if kind not in WRITABLE:
            raise ParcError(f"Cannot write {kind} files. Use one of: {', '.join(WRITABLE)}.")
        return kind

    @property
    def has_types(self) -> bool:
        return self.format not in ("csv", "tsv")

    def name_for(self, ours: str) -> str:
        """The name of a column that we add. It never takes that of one of the user's."""
        taken = set(map(name_key, self.source.header))
        name = ours
        while name_key(name) in taken:
            name = f"parc_{name}"
        return name

    def warn_of_renamed(self, ours: Iterable[str]) -> None:
        for name in ours:
            if self.name_for(name) != name:
                log.warning(
                    "%s has a column %r, which is kept as it is. The new ones are in %r.",
                    *(self.source.file.name, name, self.name_for(name)),
                )

    @contextmanager
    def opened(self, also_quoted: Sequence[Path] = ()) -> Iterator[Path]:
        """Yield the path to write to. A folder that cannot be written fails now, before the work.

        The output is no more readable than the input, the pool, and any files that are `also_quoted` in it.
        """
        to_stdout = self.options.output == "-"
        if to_stdout and sys.__stdout__ is None:
            raise ParcError("Standard output is closed. Name a file with -o.")
        if not to_stdout:
            self._check_replaceable()
            self._warn_of_misleading_suffix()
        if not to_stdout and (self.path.is_file() or not self.path.exists()):
            with atomic(self.path.resolve(), mode=mode_of_copy([*self._quoted_files(), *also_quoted])) as temporary:
                yield temporary
            return
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder, "output")
            with nullcontext(sys.stdout.buffer) if to_stdout else self.path.open("wb") as stream:
                with Path(folder, "output").open("rb") as held:
                    shutil.copyfileobj(held, stream)
                stream.flush()

    def write(self, path: Path, theirs: Sequence[Column], ours: Sequence[Column], chunks: Iterable[Chunk]) -> None:
        """Each chunk has the user's columns, and then ours."""
        sheet = self.source.sheet
        if sheet and self.format == "xlsx":
            from parc.formats.workbook_copy import copy_workbook

            added = (Chunk(chunk.numbers, chunk.columns[len(theirs) :]) for chunk in chunks)
            rows = (row for chunk in added for row in zip(chunk.numbers, chunk.rows(), strict=True))
            keep_macros = self.path.suffix.lower() == ".xlsm"
            copy_workbook(path, self.source, [column.name for column in ours], rows, keep_macros)
            return
        columns = [*theirs, *ours]
        hidden = sheet.hidden_columns if sheet else frozenset()
        if hidden:
            names = ", ".join(repr(columns[at].name) for at in sorted(hidden))
            log.warning("Only a workbook can keep columns hidden, so these are left out: %s.", names)
        kept = [at for at in range(len(columns)) if at not in hidden]
        shown = (Chunk(chunk.numbers, [chunk.columns[at] for at in kept]) for chunk in chunks)
        write_rows(path, self.format, [columns[at] for at in kept], shown, self.source)

    def _warn_of_misleading_suffix(self) -> None:
        suffix = self.path.suffix.lower()
        by_suffix = FORMATS.get(suffix)
        if self.options.format and by_suffix in WRITABLE and by_suffix != self.format:
            log.warning(
                "%s is written as %s, as --format says, although it ends in %s.", self.path, self.format, suffix
            )

    def _check_replaceable(self) -> None:
        options = self.options
        _refuse_link_loop(self.path)
        if options.save is not None:
            _refuse_link_loop(options.save)
        target = self.path.resolve()
        is_saved_to = options.save is not None and options.save.resolve() == target.parent
        if target.name in FILES and (is_saved_to or is_saved_classifier(target.parent)):
            raise ParcError(f"The output would overwrite the classifier in {self.path.parent}. Choose another name.")
        if self.path.is_dir() or options.save is not None and options.save.resolve().is_relative_to(target):
            raise ParcError(f"The output {self.path} is a folder. Give -o a file's name.")
        if not self.path.is_file():
            return
        for role, names in options.files_read.items():
            for name in names:
                if _is_file(name) and self.path.samefile(name):
                    raise ParcError(f"The output would overwrite the {role}, {name}. Choose another name for -o.")
        if is_read_only(self.path):
            raise ParcError(f"The output {self.path} is read-only. Choose another name for -o, or make it writable.")

    def _quoted_files(self) -> list[Path]:
        """The files whose text the output holds."""
        read = self.options.files_read
        names = [name for use in ("input", "pool", "checked", "dictionary", "bitext") for name in read[use]]
        return [Path(name) for name in names if _is_file(name)]


def _refuse_link_loop(path: Path) -> None:
    try:
        path.stat()
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise ParcError(f"{path} is behind symbolic links that form a loop. Choose another name.") from None


def _is_file(name: str) -> bool:
    try:
        return Path(name).is_file()
    except OSError:  # a list of labels may be too long for a file's name
        return False
