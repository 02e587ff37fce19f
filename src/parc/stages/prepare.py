"""A user's file or a public data set, to rows of the one schema."""

import json
import logging
from pathlib import Path
from typing import Any

from parc.datasets.labels import warn_of_misspelt_labels, with_labels
from parc.datasets.public import READERS, fetch
from parc.datasets.reader import RowReader
from parc.datasets.rows import SCHEMA, as_pool, sample, write_table
from parc.formats.file import TableFile
from parc.stages.job import Work

log = logging.getLogger(__name__)


def prepare(work: Work) -> None:
    if "file" in work.settings:
        name = work["file"]["path"]
        rows = RowReader.open(_file(work["file"]), work["pair"]).read_all(work["labels"], own_ids=not work["pool"])
        if work["pool"]:
            warn_of_misspelt_labels(rows["label"], name)
    else:
        name = work["checksums"][0][0]
        paths = work.settings.get("paths") or [fetch(file, checksum) for file, checksum in work["checksums"]]
        numbered = READERS[work["reader"]](*map(Path, paths)).with_row_index("line", 1)
        rows = with_labels(numbered, work["labels"], name).select(SCHEMA.names())
    if empty := rows["text"].null_count():
        fate = "left out of the pool" if work["pool"] else "kept, with no prediction"
        log.warning("%s: %d of %d rows have no text, and are %s.", name, empty, len(rows), fate)
    rows = as_pool(rows) if work["tidy"] else sample(rows, work.settings.get("sample"), work.settings.get("salt", ""))
    write_table(rows, work.output)


def inspect(
    file: dict[str, Any], labels: list[str] | None, pair: bool | None, labelled: bool = False, own_ids: bool = False
) -> str:
    """What planning needs to know of a user's file, as JSON."""
    rows = RowReader.open(_file(file), pair, labelled).read_all(labels, labelled, own_ids)
    found = sorted(rows["label"].drop_nulls().unique())
    return json.dumps({"rows": len(rows), "pair": rows["text_b"].count() > 0, "labels": found})


def _file(settings: dict[str, Any]) -> TableFile:
    return TableFile(**settings | {"path": Path(settings["path"])})
