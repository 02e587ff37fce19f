"""A user's file or a public data set, to rows of the one schema."""

import logging
from pathlib import Path

import polars as pl

from parc.datasets.label_sets import mentions_in, with_label_sets
from parc.datasets.labels import warn_of_misspelt_labels, with_labels
from parc.datasets.public import read_public
from parc.datasets.reader import MULTI_LABEL_IN_CONFIG, RowReader
from parc.datasets.rows import SCHEMA, as_pool, sample, write_table
from parc.formats.file import TableFile
from parc.workflow.settings import Labelling, Prepare, UserFile
from parc.workflow.stages.job import Job

log = logging.getLogger(__name__)


def run(settings: Prepare, job: Job) -> None:
    name, rows = _read(settings)
    is_test = settings.split == "test"
    if empty := rows["text"].null_count():
        fate = "kept, with no prediction" if is_test else f"left out of the {settings.split}"
        log.warning("%s: %d of %d rows have no text, and are %s.", name, empty, len(rows), fate)
    if not (is_test or settings.as_is):
        rows = as_pool(rows)
    write_table(sample(rows, settings.sample, settings.salt, label_sets=_has_sets(settings.labelling)), job.output)


def open_rows(file: UserFile, pair: bool | None, labelling: Labelling) -> RowReader:
    columns = file.text_column, file.text_b_column, file.label_column
    reader = RowReader.open(TableFile(Path(file.path), *columns, file.encoding, file.sheet), pair)
    return reader.multi_label(labelling.classes, labelling.other) if _has_sets(labelling) else reader


def labels_of(rows: pl.DataFrame, labelling: Labelling) -> pl.Series:
    """Each label of each row."""
    return mentions_in(rows["label"]) if _has_sets(labelling) else rows["label"].drop_nulls()


def _has_sets(labelling: Labelling) -> bool:
    return labelling.kind == "multi-label"


def _read(settings: Prepare) -> tuple[str, pl.DataFrame]:
    """What messages call the set, and its rows."""
    labelling = settings.labelling
    if settings.file:
        reader = open_rows(settings.file, settings.pair, labelling)
        rows = reader.read_all(labelling.classes, own_ids=settings.split == "test")
        if settings.split == "pool":
            warn_of_misspelt_labels(labels_of(rows, labelling), settings.file.path)
        return settings.file.path, rows
    assert settings.public
    name = next(iter(settings.public.files))
    mirror = Path(settings.mirror).expanduser() if settings.mirror else None
    numbered = read_public(settings.public, mirror).with_row_index("line", 1)
    if _has_sets(labelling):
        rows = with_label_sets(numbered, labelling.classes, name, labelling.other)
    else:
        rows = with_labels(numbered, labelling.classes, name, MULTI_LABEL_IN_CONFIG)
    return name, rows.select(SCHEMA.names())
