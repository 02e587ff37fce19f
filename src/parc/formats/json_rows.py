"""JSON Lines, and JSON documents that hold a table."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

from parc.errors import ParcError
from parc.formats.file import TableFile
from parc.formats.table import Chunk, Table, in_chunks

MAX_DOCUMENT = 1 << 29  # bytes; unlike JSON Lines, a document is read whole
MAX_DEPTH = 100  # of lists and objects; writing a deeper value would overflow the stack
WORD_COLUMNS = ("words", "tokens")  # a row may have a list of those in place of a text

Objects = Iterable[tuple[int, dict[str, Any]]]


def open_json(file: TableFile) -> Table:
    if _has_an_object_a_line(file):
        return _table(file, "jsonl", lambda: _lines(file))
    rows = _rows_of_document(file)
    for number, row in enumerate(rows, 1):
        _check_depth(row, f"{file.name}, item {number}")
    return _table(file, "json", lambda: enumerate(rows, 1))


def _table(file: TableFile, kind: str, objects: Callable[[], Objects]) -> Table:
    header = list({key: None for _, row in objects() for key in row})

    def read() -> Iterator[Chunk]:
        return in_chunks(((number, [row.get(key) for key in header]) for number, row in objects()), len(header))

    return Table(file, kind, header, read)


def _has_an_object_a_line(file: TableFile) -> bool:
    """A document is an array, or an object that is spread over lines or that holds whole columns."""
    lines = (line.strip() for line in file.lines(MAX_DOCUMENT) if not line.isspace())
    first = next(lines, "")
    if first.startswith("[") or first == "{":
        return False
    if next(lines, None) is not None:
        return True
    try:
        only = json.loads(first)
    except ValueError, RecursionError:
        return True
    if not _holds_columns(only):
        return True
    # The words and tags of one sentence look like columns too.
    return file.text_column not in only and any(name in only for name in WORD_COLUMNS)


def _lines(file: TableFile) -> Objects:
    for number, line in enumerate(file.lines(), 1):
        if line.isspace():
            continue
        try:
            row = _parse(line)
        except ValueError, RecursionError:
            row = None
        if not isinstance(row, dict):
            raise ParcError(f'{file.name}, line {number}: not a JSON object. Write one {{"text": ...}} a line.')
        if line.count("[") + line.count("{") > MAX_DEPTH:
            _check_depth(row, f"{file.name}, line {number}")
        yield number, row


def _rows_of_document(file: TableFile) -> list[dict[str, Any]]:
    if file.path.stat().st_size > MAX_DOCUMENT:
        raise ParcError(f"{file.name} is one JSON document of over {MAX_DOCUMENT >> 20} MB. Save it as JSON Lines.")
    text = "".join(file.lines(MAX_DOCUMENT))
    try:
        document = _parse(text)
    except (ValueError, RecursionError) as error:
        raise ParcError(f'{file.name} is not valid JSON ({error}). Write one {{"text": ...}} a line.') from None
    if _holds_columns(document):
        return _rows_of_columns(file, document)
    rows = document if isinstance(document, list) else [document]
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict):
            raise ParcError(f'{file.name}, item {number}: not a JSON object. Write each row as {{"text": ...}}.')
    return rows


def _holds_columns(document: Any) -> bool:
    if not (isinstance(document, dict) and document):
        return False
    return all(isinstance(column, dict | list) for column in document.values())


def _rows_of_columns(file: TableFile, document: dict[str, Any]) -> list[dict[str, Any]]:
    """Each column is a list, or maps the rows' names to their cells, as pandas writes by default."""
    columns = {name: dict(enumerate(cells)) if isinstance(cells, list) else cells for name, cells in document.items()}
    first = next(iter(columns.values()))
    if any(cells.keys() != first.keys() for cells in columns.values()):
        raise ParcError(
            f"{file.name} is one JSON object whose members ({', '.join(list(columns)[:10])}) are not columns of one "
            'length. Save it as an array of rows, or with one {"text": ...} a line.'
        )
    return [{name: cells[row] for name, cells in columns.items()} for row in first]


def _check_depth(row: dict[str, Any], place: str) -> None:
    level: list[Any] = [row]
    for _ in range(MAX_DEPTH):
        values = chain.from_iterable(one.values() if isinstance(one, dict) else one for one in level)
        level = [value for value in values if isinstance(value, dict | list)]
        if not level:
            return
    raise ParcError(f"{place}: a value is nested over {MAX_DEPTH} levels deep. Flatten it, or remove it.")


def _parse(text: str) -> Any:
    value = json.loads(text)
    if "\\ud" in text or "\\uD" in text:  # half an emoji, where a text was cut, cannot be written as UTF-8
        return json.loads(json.dumps(value, ensure_ascii=False).encode(errors="replace"))
    return value
