"""A user's file or a public data set, to rows of the one schema."""

import logging
from pathlib import Path

import polars as pl

from parc.datasets.labels import warn_of_misspelt_labels, with_labels
from parc.datasets.public import read_public
from parc.datasets.reader import RowReader
from parc.datasets.rows import SCHEMA, as_pool, sample, write_table
from parc.formats.file import TableFile
from parc.workflow.settings import Prepare, UserFile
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
    write_table(sample(rows, settings.sample, settings.salt), job.output)


def open_rows(file: UserFile, pair: bool | None, labelled: bool = False) -> RowReader:
    columns = file.text_column, file.text_b_column, file.label_column
    return RowReader.open(TableFile(Path(file.path), *columns, file.encoding, file.sheet), pair, labelled)


def _read(settings: Prepare) -> tuple[str, pl.DataFrame]:
    """What messages call the set, and its rows."""
    if settings.file:
        rows = open_rows(settings.file, settings.pair).read_all(settings.classes, own_ids=settings.split == "test")
        if settings.split == "pool":
            warn_of_misspelt_labels(rows["label"], settings.file.path)
        return settings.file.path, rows
    assert settings.public
    name = next(iter(settings.public.files))
    mirror = Path(settings.mirror).expanduser() if settings.mirror else None
    numbered = read_public(settings.public, mirror).with_row_index("line", 1)
    return name, with_labels(numbered, settings.classes, name).select(SCHEMA.names())
