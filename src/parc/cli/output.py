"""The outputs of `parc classify`: which tables go into each, in what format, and under which names."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pyarrow as pa

from parc.cli.destination import STDOUT
from parc.cli.input import Input
from parc.cli.input_files import InputTable
from parc.cli.options import Options
from parc.errors import ParcError
from parc.formats.reading import FORMATS
from parc.formats.stacking import Stack
from parc.formats.table import Chunk, Record, Table, free_name
from parc.formats.writing import WRITABLE, Column, write_rows
from parc.text import name_key
lazy from parc.formats.workbook_copy import check_copyable, copy_workbook
lazy from parc.formats.workbook_new import check_fits_workbook

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Output:
    name: str  # as it is after -o
    inputs: Sequence[InputTable]
    chosen_format: str | None

    def __post_init__(self) -> None:
        if self.format not in WRITABLE and not self._is_json_array:
            raise ParcError(f"Cannot write {self.format} files. Use one of: {', '.join(WRITABLE)}.")
        if self._suffix == ".xlsm" and not (self._has_one_file and self.tables[0].file.path.suffix.lower() == ".xlsm"):
            raise ParcError("Only an .xlsm input can be written as .xlsm, and only by itself. Write .xlsx instead.")

    @property
    def path(self) -> Path:
        return Path(self.name)

    @property
    def tables(self) -> list[Table]:
        return [one.table for one in self.inputs]

    @property
    def format(self) -> str:
        if self._is_json_array:
            return "json"
        if self.chosen_format:
            kind = self.chosen_format
        elif self._suffix:
            kind = FORMATS.get(self._suffix, self._suffix)
        else:
            kind = {"tsv": "tsv", "jsonl": "jsonl", "json": "jsonl"}.get(self.tables[0].format, "csv")
        return "tsv" if kind == "txt" else kind

    @property
    def is_workbook_copy(self) -> bool:
        return self.format == "xlsx" and self._has_one_file and self.tables[0].sheet is not None

    @property
    def is_combined(self) -> bool:
        """Whether several tables become one."""
        return len(self.inputs) > 1 and not self.is_workbook_copy

    def name_for(self, ours: str) -> str:
        """The name of a column that we add. It never takes that of one of the user's."""
        return free_name(ours, self._taken)

    def warn_of_renamed(self, ours: Iterable[str]) -> None:
        for name in ours:
            if self.name_for(name) != name:
                log.warning(
                    "%s has a column %r, which is kept as it is. The new ones are in %r.",
                    self._taken[name_key(name)].file.name,
                    name,
                    self.name_for(name),
                )

    def warn_of_misleading_suffix(self) -> None:
        by_suffix = FORMATS.get(self._suffix)
        if self.chosen_format and by_suffix in WRITABLE and by_suffix != self.format:
            log.warning(
                "%s is written as %s, as --format says, although it ends in %s.", self.path, self.format, self._suffix
            )

    def check_fits(self, inputs: Sequence[Input]) -> None:
        """A workbook has limits, which should not show only after the work."""
        if self.format != "xlsx":
            return
        counts = [one.rows for one in inputs]
        width = max(len(table.header) for table in self.tables) + 2
        longest = max(one.longest for one in inputs)
        check_fits_workbook(sum(counts) if self.is_combined else max(counts), width, longest)
        if self.is_workbook_copy:
            check_copyable(self.tables)

    def write(
        self, path: Path, inputs: Sequence[Input], ours: Mapping[str, pa.DataType], chunks: Sequence[Iterable[Chunk]]
    ) -> None:
        """There are `chunks` for each input. Each has that input's columns, and then ours."""
        added = [Column(self.name_for(name), kind) for name, kind in ours.items()]
        if self.is_workbook_copy:
            rows = [_last_columns(its_chunks, len(added)) for its_chunks in chunks]
            copy_workbook(path, self.tables, [column.name for column in added], rows, self._suffix == ".xlsm")
            return
        stack = Stack.of([_shown_columns(one) for one in inputs])
        stacked = (
            Chunk(chunk.numbers, [*stack.cells(number, chunk), *chunk.columns[-len(added) :]])
            for number, its_chunks in enumerate(chunks)
            for chunk in its_chunks
        )
        write_rows(path, self.format, [*stack.columns, *added], stacked, *self.tables)

    @property
    def _suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def _has_one_file(self) -> bool:
        return len({one.argument for one in self.inputs}) == 1

    @property
    def _is_json_array(self) -> bool:
        return not self.chosen_format and self._suffix == ".json" and self.tables[0].format == "json"

    @cached_property
    def _taken(self) -> dict[str, Table]:
        """The user's columns, each with the first table that has it."""
        return {name_key(name): table for table in reversed(self.tables) for name in table.header}


def outputs_for(options: Options, inputs: Sequence[InputTable]) -> list[Output]:
    """One for all the inputs or, in a folder, one for each file."""
    if not _is_folder(options):
        return [Output(options.output, inputs, options.format)]
    if Path(options.output).is_file():
        raise ParcError(f"{Path(options.output)} is a file, not a folder. Choose another name for -o.")
    outputs: dict[str, Output] = {}
    for argument in options.input:
        its_tables = [one for one in inputs if one.argument == argument]
        name = _name_in_folder(argument, its_tables[0].table, options.format)
        if earlier := outputs.get(name_key(name)):  # some file systems ignore case
            raise ParcError(
                f"The outputs for {earlier.inputs[0].argument} and {argument} would both be {earlier.name}. "
                "Rename one of them, or give -o a file's name, for one table of all the rows."
            )
        outputs[name_key(name)] = Output(str(Path(options.output, name)), its_tables, options.format)
    return list(outputs.values())


def _is_folder(options: Options) -> bool:
    if options.output.endswith(("/", os.sep)):
        return True
    if len(options.input) == 1 or options.output == STDOUT:
        return False
    path = Path(options.output)
    return path.is_dir() or not (path.suffix or path.exists())


def _name_in_folder(argument: str, table: Table, chosen_format: str | None) -> str:
    if argument == "-":
        raise ParcError("Standard input has no name for its output to take. Give -o a file's name.")
    path = Path(argument)
    if chosen_format:
        return f"{path.stem}.{chosen_format}"
    if FORMATS.get(path.suffix.lower()) in WRITABLE:
        return path.name
    return f"{path.stem}.{'jsonl' if table.format in ('json', 'jsonl') else 'tsv'}"


def _shown_columns(source: Input) -> dict[int, Column]:
    columns = source.columns()
    table = source.reader.table
    hidden = table.sheet.hidden_columns if table.sheet else frozenset()
    if hidden:
        names = ", ".join(repr(columns[at].name) for at in sorted(hidden))
        log.warning("Only a copy of a workbook can keep columns hidden, so these are left out: %s.", names)
    return {at: column for at, column in enumerate(columns) if at not in hidden}


def _last_columns(chunks: Iterable[Chunk], count: int) -> Iterator[Record]:
    for chunk in chunks:
        yield from zip(chunk.numbers, Chunk(chunk.numbers, chunk.columns[-count:]).rows(), strict=True)
