"""The files that `parc classify` labels, opened as tables."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from parc.cli.files import INPUT_OPTIONS, readable
from parc.cli.language_column import LanguageColumn
from parc.cli.options import Options
from parc.errors import ParcError
from parc.formats.file import TableFile
from parc.formats.reading import open_tables
from parc.formats.table import Table

OPTIONS = INPUT_OPTIONS | {"all_sheets": "--all-sheets"}


@dataclass(frozen=True)
class InputTable:
    argument: str  # its file, as the user named it
    source: str  # tells its rows from those of the other tables
    table: Table
    language_column: LanguageColumn | None


def input_file(name: str, options: Options) -> TableFile:
    columns = options.text_column, options.text_b_column, options.label_column
    return TableFile(Path(name), *columns, options.encoding, options=OPTIONS)


@contextmanager
def opened_inputs(options: Options) -> Iterator[list[InputTable]]:
    _check_distinct(options.input)
    with ExitStack() as stack:
        inputs = []
        for name in options.input:
            file = stack.enter_context(readable(input_file(name, options)))
            tables = open_tables(file, options.sheet or [], options.all_sheets)
            for table in tables:
                source = _source(file, table, len(options.input), len(tables))
                column = LanguageColumn.of(table, options.language_column) if options.language_column else None
                inputs.append(InputTable(name, source, table, column))
        yield inputs


def languages_in(inputs: Sequence[InputTable]) -> list[str]:
    """Those that the rows name."""
    return sorted({code for one in inputs if one.language_column for code in one.language_column.languages})


def _source(file: TableFile, table: Table, files: int, sheets: int) -> str:
    name = file.name.encode(errors="replace").decode()  # a file's name need not be UTF-8
    if table.sheet is None or sheets == 1:
        return name
    return table.sheet.title if files == 1 else f"{name}: {table.sheet.title}"


def _check_distinct(names: list[str]) -> None:
    """A file's rows would count twice in any figure."""
    seen: dict[tuple[int, int], str] = {}
    for name in names:
        if not Path(name).exists():
            continue
        status = Path(name).stat()
        identity = status.st_dev, status.st_ino
        if identity in seen:
            raise ParcError(f"The inputs {seen[identity]} and {name} are the same file. Name it once.")
        seen[identity] = name
