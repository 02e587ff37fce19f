"""The files and lists that `parc classify` learns from, as `TrainingData`."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from parc.cli.files import readable
from parc.cli.language_column import LanguageColumn
from parc.cli.options import Options
from parc.datasets.labels import as_integers, warn_of_misspelt_labels, with_labels
from parc.datasets.lexicon import read_codebook, read_dictionary
from parc.datasets.reader import RowReader
from parc.datasets.rows import as_pool
from parc.errors import ParcError
from parc.estimators.data import GivenData, as_checked, as_silver, dictionary_for, parallel_to, public_dictionaries
from parc.estimators.settings import find_method
from parc.formats.file import MissingColumn, TableFile
from parc.formats.reading import COMPRESSED, FORMATS, OTHER_FORMATS, open_table
from parc.formats.table import Table
from parc.methods.data import Dictionary, TrainingData, merged, no_rows
from parc.text import label_key, tidy

LONGEST_PATH = 255

log = logging.getLogger(__name__)


def read_data(options: Options, languages: list[str]) -> GivenData:
    """`languages` are those that the input's rows name."""
    descriptions = _descriptions(options)
    with options.pool_files.opened() as readers:
        pool = _pool(readers, sorted(descriptions) or None, _needs_labels(options))
        classes = sorted(descriptions or pool["label"].drop_nulls().unique())
        if not classes:
            name = readers[0].table.file.name
            raise ParcError(f"{name} has no column 'label'. Name it with --label-column, or give --labels a,b,c.")
        values = _typed_classes(classes, readers)
    pool_has_ids = len(readers) == 1 and readers[0].id is not None
    own_dictionary = read_dictionaries(options.dictionary or [])
    data = TrainingData(
        pool=as_pool(pool),
        descriptions=descriptions,
        silver=as_silver(_silver(options, pool, pool_has_ids, classes), pool),
        bitext=_bitext(options),
        dictionary=merged([own_dictionary, dictionary_for(options.language, options.mirror)]),
        dictionaries=public_dictionaries(languages, options.mirror),
        checked=_checked(options, classes, languages),
    )
    return GivenData(data, dict(zip(classes, values, strict=True)), pair=pool["text_b"].count() > 0)


def _needs_labels(options: Options) -> bool:
    """Whether a pool that has some labels must have all."""
    method = find_method(options.method or "auto")
    return method.needs(method.Params.checked(options.settings)).pool == "labelled"


def _silver(options: Options, pool: pl.DataFrame, pool_has_ids: bool, classes: list[str]) -> pl.DataFrame:
    parts = [no_rows()]
    for path in options.silver or []:
        with readable(TableFile(Path(path), options={})) as file:
            reader = RowReader.open(file)
            by_id = options.parallel and pool_has_ids and reader.id is not None
            rows = reader.read_all(classes, own_ids=by_id)
        if by_id:
            rows = _parallel_by_id(pool, rows, file.name)
        elif options.parallel:
            rows = parallel_to(pool, rows, file.name)
        parts.append(rows)
    return pl.concat(parts)


def _parallel_by_id(pool: pl.DataFrame, silver: pl.DataFrame, source: str) -> pl.DataFrame:
    strangers = silver.join(pool, on="id", how="anti", maintain_order="left")["id"]
    if len(strangers):
        raise ParcError(f"{source} has the id {strangers[0]!r}, and the pool has not. Correct it, or drop --parallel.")
    return silver.with_columns(source_id="id")


def _bitext(options: Options) -> pl.DataFrame | None:
    parts = []
    for path in options.bitext or []:
        with readable(TableFile(Path(path), options={})) as file:
            parts.append(replace(RowReader.open(file, pair=True), label=None).read_all(None, own_ids=False))
    return pl.concat(parts) if parts else None


def read_dictionaries(paths: list[str]) -> Dictionary:
    dictionaries = []
    for path in paths:
        with readable(TableFile(Path(path), options={})) as file:
            dictionaries.append(read_dictionary(str(file.path), in_config=False))
    return merged(dictionaries)


def _checked(options: Options, classes: list[str], languages: list[str]) -> pl.DataFrame:
    """A file may have the input's own columns, as it does when a speaker fills in a copy."""
    parts = []
    for path in options.checked or []:
        with readable(TableFile(Path(path), options={})) as file:
            reader = _checked_reader(file, options)
            rows = reader.read_all(classes, own_ids=False)
            parts.append(rows.with_columns(language=_languages_in(reader.table, options, languages)))
    if not parts:
        return no_rows()
    return as_checked(pl.concat(parts), " and ".join(options.checked or []))


def _languages_in(table: Table, options: Options, of_input: list[str]) -> pl.Series | pl.Expr:
    """Of a file's rows. With no column for it, they are in the input's language, if that has only one."""
    if options.language_column and table.find(options.language_column) is not None:
        column = LanguageColumn.of(table, options.language_column)
        return pl.Series([code for chunk in table.chunks() for code in column.languages_of(chunk)], dtype=pl.String)
    return pl.lit(of_input[0] if len(of_input) == 1 else None, pl.String)


def _checked_reader(file: TableFile, options: Options) -> RowReader:
    try:
        table = open_table(replace(file, text_column=options.text_column))
        table.require(options.text_column)
    except MissingColumn:
        table = open_table(file)
    if options.label_column and table.find(options.label_column) is not None:
        table = replace(table, file=replace(table.file, label_column=options.label_column))
    return RowReader.of(table, pair=False, labelled=True)


def _pool(readers: list[RowReader], classes: list[str] | None, needs_labels: bool) -> pl.DataFrame:
    if not readers:
        return no_rows()
    names = " and ".join(reader.table.file.name for reader in readers)
    parts = [reader.read_all(classes, own_ids=False) for reader in readers]
    if len({part["text_b"].count() > 0 for part in parts}) > 1:
        raise ParcError(f"Of the pools {names}, only some hold pairs of texts. Give pools of one kind.")
    has_labels = any(part["label"].count() for part in parts)
    for reader, part in zip(readers, parts, strict=True):
        if needs_labels and has_labels and part["label"].null_count():
            RowReader.of(reader.table, labelled=True).read_all(classes, labelled=True, own_ids=False)  # names the row
        if empty := part["text"].null_count():
            name = reader.table.file.name
            log.warning("%s: %d of %d rows have no text, and are left out of the pool.", name, empty, len(part))
    pool = pl.concat(parts)
    if len(parts) > 1:
        numbered = pool.with_row_index("line", 1).with_columns(id=pl.col("line").cast(pl.String))
        pool = with_labels(numbered, classes, f"{names} together").drop("line")
    warn_of_misspelt_labels(pool["label"], names)
    return pool


def _typed_classes(classes: list[str], readers: list[RowReader]) -> list[Any]:
    """Whole numbers are integers, unless a format with types has them as strings."""
    integers = as_integers(classes)
    if integers is None and classes != ["False", "True"]:
        return classes
    types: set[type] = set()
    for reader in readers:
        if reader.label is not None and reader.table.format not in ("csv", "tsv"):
            types.update(map(type, next(reader.table.chunks()).values(reader.label)))
    types.discard(type(None))
    if integers is not None:
        return classes if types == {str} else integers
    return [False, True] if types == {bool} else classes


def _descriptions(options: Options) -> dict[str, str]:
    """Each label and its description, from lists with commas or from files."""
    descriptions: dict[str, str] = {}
    files = [given for given in options.labels or [] if _names_a_file(given)]
    for given in options.labels or []:
        if given in files:
            file = TableFile(Path(given), sheet=options.labels_sheet, options={"sheet": "--labels-sheet"})
            with readable(file) as copy:
                descriptions |= read_codebook(copy)
        else:
            descriptions |= {label: label for label in map(tidy, given.split(",")) if label}
    if options.labels_sheet and not files:
        log.warning("--labels names no file, so --labels-sheet is not used.")
    if options.labels and len(descriptions) < 2:
        given = " ".join(options.labels)
        raise ParcError(f"--labels {given} gives fewer than two labels. List them with commas, or name a file of them.")
    if len(set(map(label_key, descriptions))) < len(descriptions):
        raise ParcError(f"--labels must list different labels, and has one twice: {', '.join(descriptions)[:200]}.")
    return descriptions


def _names_a_file(given: str) -> bool:
    path = Path(given)
    if len(given.encode(errors="replace")) < LONGEST_PATH and (path.is_file() or path.is_fifo()):
        return True
    return "," not in given and path.suffix.lower() in (*FORMATS, *COMPRESSED, *OTHER_FORMATS)
