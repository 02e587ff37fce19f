"""The files and lists that `parc classify` learns from, as `TrainingData`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import polars as pl

from parc.cli.checked import read_checked_files
from parc.cli.codebook import read_descriptions
from parc.cli.files import PoolFiles, readable
from parc.cli.input_files import InputTable, input_file, languages_in
from parc.cli.options import Options
from parc.cli.pool import read_pool, typed_classes
from parc.cli.settings import as_option
from parc.datasets.dictionary_file import read_dictionary
from parc.datasets.reader import RowReader
from parc.datasets.rows import as_pool
from parc.errors import ParcError
from parc.estimators.data import (
    GivenData,
    as_silver,
    dictionary_for,
    parallel_to,
    public_dictionaries,
    read_bitext,
    takes_partly_labelled_pool,
    warn_of_unused_mirror,
)
from parc.estimators.label_scheme import LabelScheme
from parc.estimators.settings import find_method
from parc.formats.file import TableFile
from parc.methods.data import Dictionary, TrainingData, merged, no_rows
from parc.text import tidy


def read_data(options: Options, inputs: Sequence[InputTable]) -> GivenData:
    codebook = read_descriptions(options.labels or [], options.labels_sheet)
    scheme = LabelScheme(None, options.multi_label, tidy(options.other))
    if options.labels:
        scheme = _with_classes(scheme, list(codebook))
        if len(scheme.classes or []) < 2:
            given = " ".join(options.labels)
            raise ParcError(f"--labels {given} gives fewer than two labels. List them with commas, or name a file.")
    with _pool_files(options).opened() as readers:
        pool = read_pool(readers, scheme, _needs_labels(options))
        if scheme.classes is None:
            scheme = _with_classes(scheme, scheme.labels_in(pool))
        values = typed_classes(list(scheme.classes or []), readers)
    pool_has_ids = len(readers) == 1 and readers[0].id is not None
    pair = pool["text_b"].count() > 0
    if not options.pool:  # then only the input can tell
        pair = any(one.table.find(options.text_b_column or "text_b") is not None for one in inputs)
    languages = languages_in(inputs)
    checked = read_checked_files(options, scheme, pair, inputs)
    own_dictionary = read_dictionaries(options.dictionary or [])
    data = TrainingData(
        pool=as_pool(pool),
        descriptions=scheme.descriptions_in(codebook),
        other=scheme.other_class,
        silver=as_silver(_silver(options, pool, pool_has_ids, scheme), pool),
        bitext=read_bitexts(options.bitext or []),
        dictionary=merged([own_dictionary, dictionary_for(options.language, options.mirror)]),
        dictionaries=public_dictionaries(languages, options.mirror),
        checked=checked.drop("answered"),
    )
    warn_of_unused_mirror(options.mirror, [options.language] if options.language else languages, as_option)
    return GivenData(data, scheme, values, pair, checked["answered"].to_list())


def _with_classes(scheme: LabelScheme, labels: list[str]) -> LabelScheme:
    """Sorted, so that no result depends on the order in which they were given."""
    scheme = scheme.with_labels(labels)
    return replace(scheme, classes=sorted(scheme.classes or []))


def _pool_files(options: Options) -> PoolFiles:
    like = input_file(options.input[0], options)
    return PoolFiles(options.pool or [], like, options.pool_text_column, options.pool_encoding, options.pool_sheet)


def _needs_labels(options: Options) -> bool:
    """Whether a pool that has some labels must have all."""
    method = find_method(options.method or "auto")
    needs = method.needs(method.Params.checked(options.settings))
    return not takes_partly_labelled_pool(needs, has_codebook=bool(options.labels))


def _silver(options: Options, pool: pl.DataFrame, pool_has_ids: bool, scheme: LabelScheme) -> pl.DataFrame:
    parts = [no_rows()]
    for path in options.silver or []:
        with readable(TableFile(Path(path), options={})) as file:
            reader = scheme.reader(RowReader.open(file))
            by_id = options.parallel and pool_has_ids and reader.id is not None
            rows = reader.read_all(scheme.classes, own_ids=by_id)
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


def read_bitexts(paths: list[str]) -> pl.DataFrame | None:
    parts = []
    for path in paths:
        with readable(TableFile(Path(path), options={})) as file:
            parts.append(read_bitext(file))
    return pl.concat(parts) if parts else None


def read_dictionaries(paths: list[str]) -> Dictionary:
    dictionaries = []
    for path in paths:
        with readable(TableFile(Path(path), options={})) as file:
            dictionaries.append(read_dictionary(str(file.path), in_config=False))
    return merged(dictionaries)
