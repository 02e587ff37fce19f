"""A user's file or a public data set, to rows of the one schema."""

import logging
from pathlib import Path

import polars as pl

from parc.datasets.label_sets import mentions_in, with_label_sets
from parc.datasets.labels import warn_of_misspelt_labels, with_labels
from parc.datasets.public import read_public
from parc.datasets.reader import MULTI_LABEL_IN_CONFIG, RowReader
from parc.datasets.rows import SCHEMA, as_pool, sample, write_table
from parc.datasets.words.sentences import WORD_KINDS
from parc.errors import ParcError
from parc.formats.file import TableFile
from parc.workflow.settings.base import UserFile
from parc.workflow.settings.sets import Labelling, Prepare
from parc.workflow.stages.job import Job
lazy from parc.datasets.words.files import read_sentences
lazy from parc.datasets.words.labels import classes_in, require_labels, with_classes

log = logging.getLogger(__name__)


def run(settings: Prepare, job: Job) -> None:
    write_table(prepared_rows(settings), job.output)


def prepared_rows(settings: Prepare) -> pl.DataFrame:
    name, rows = _read(settings)
    is_test = settings.split == "test"
    labelling = settings.labelling
    if labelling.kind in WORD_KINDS:
        rows = with_classes(rows, labelling.kind, labelling.classes or [], name)
        if not is_test and rows["label"].count():
            rows = rows.drop_nulls("label")
    if empty := rows["text"].null_count():
        fate = "kept, with no prediction" if is_test else f"left out of the {settings.split}"
        log.warning("%s: %d of %d rows have no text, and are %s.", name, empty, len(rows), fate)
    if not (is_test or settings.as_is):
        rows = as_pool(rows)
    has_rare_strata = labelling.kind != "classification"
    return sample(rows, settings.sample, settings.salt, label_sets=has_rare_strata)


def read_file(file: UserFile, pair: bool | None, labelling: Labelling, labelled: bool, is_test: bool) -> pl.DataFrame:
    columns = file.text_column, file.text_b_column, file.label_column
    table = TableFile(Path(file.path), *columns, file.encoding, file.sheet)
    if labelling.kind in WORD_KINDS:
        return _sentences(table, labelling, labelled, is_test)
    reader = RowReader.open(table, pair)
    if _has_sets(labelling):
        reader = reader.multi_label(labelling.classes, labelling.other)
    return reader.read_all(labelling.classes, labelled, own_ids=is_test)


def labels_of(rows: pl.DataFrame, labelling: Labelling) -> pl.Series:
    """Each label of each row; or of a task on words, each class once."""
    if labelling.kind in WORD_KINDS:
        return pl.Series(classes_in(rows, labelling.kind), dtype=pl.String)
    return mentions_in(rows["label"]) if _has_sets(labelling) else rows["label"].drop_nulls()


def _sentences(file: TableFile, labelling: Labelling, labelled: bool, is_test: bool) -> pl.DataFrame:
    rows = read_sentences(file, labelling.kind, is_test)
    if labelled:
        require_labels(rows, labelling.kind, file.name)
    repeated = rows["id"].filter(rows["id"].is_duplicated())
    if len(repeated):
        raise ParcError(f"{file.name} has the id {repeated[0]!r} twice. Correct it.")
    return rows


def _has_sets(labelling: Labelling) -> bool:
    return labelling.kind == "multi-label"


def _read(settings: Prepare) -> tuple[str, pl.DataFrame]:
    """What messages call the set, and its rows."""
    labelling = settings.labelling
    if settings.file:
        rows = read_file(settings.file, settings.pair, labelling, labelled=False, is_test=settings.split == "test")
        if settings.split == "pool":
            warn_of_misspelt_labels(labels_of(rows, labelling), settings.file.path)
        return settings.file.path, rows
    assert settings.public
    name = next(iter(settings.public.files))
    mirror = Path(settings.mirror).expanduser() if settings.mirror else None
    rows = read_public(settings.public, mirror)
    if labelling.kind in WORD_KINDS:
        return name, rows
    numbered = rows.with_row_index("line", 1)
    if _has_sets(labelling):
        rows = with_label_sets(numbered, labelling.classes, name, labelling.other)
    else:
        rows = with_labels(numbered, labelling.classes, name, MULTI_LABEL_IN_CONFIG)
    return name, rows.select(SCHEMA.names())
