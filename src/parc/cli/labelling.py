"""One pass of a fitted method over the inputs, and what there is to say of it afterwards."""

import logging
from collections import Counter
from collections.abc import Iterator

import polars as pl

from parc.cli.columns import AddedColumns
from parc.cli.destination import STDOUT
from parc.cli.evaluation import Evaluation
from parc.cli.input import Input
from parc.cli.settings import as_option
from parc.estimators.fitted import FittedMethod
from parc.formats.table import Chunk
from parc.progress import progress

log = logging.getLogger(__name__)


class Labelling:
    def __init__(self, fitted: FittedMethod, threshold: float) -> None:
        self.fitted = fitted
        self.threshold = threshold
        self.tally = Counter[str]()
        self.evaluation = Evaluation(fitted.task)

    def chunks(self, source: Input, columns: AddedColumns) -> Iterator[Chunk]:
        """With the input's columns, and then ours."""
        self.fitted.warn_of_unknown_tokens(source.sample, source.reader.table.file.name)
        self.evaluation.blank += source.blank_gold
        with progress("rows", source.rows) as bar:
            for chunk, rows in source.read():
                found = self.fitted.predict(rows)
                found = found.hstack([(found["confidence"] >= self.threshold).alias("decided")])
                if rows["label"].count():
                    self.evaluation.add(rows["label"], found, self._learnt_from(rows, found))
                self._count(rows, found)
                yield Chunk(chunk.numbers, [*chunk.columns, *columns.cells(found, source.name)])
                bar.update(len(rows))

    def summarise(self, output: str) -> None:
        rows = self.tally["rows"]
        notes = {
            "empty": "have no text, and are kept with no prediction",
            "shortened": "were shortened to fit the model",
            "undecided": f"are under the threshold of {self.threshold:g}, and are left undecided",
        }
        for name, note in notes.items():
            if self.tally[name]:
                log.warning("%s of %s rows %s.", f"{self.tally[name]:,}", f"{rows:,}", note)
        self.fitted.warn_of_unreadable(self.tally["unreadable"], self.tally["glossed"], rows, as_option)
        place = "" if output == STDOUT else f" into {output}"
        log.info("Labelled %s rows with %s%s.", f"{rows:,}", self.fitted.method.name, place)
        self.evaluation.show(to_stderr=output == STDOUT)

    def _count(self, rows: pl.DataFrame, found: pl.DataFrame) -> None:
        self.tally["rows"] += len(rows)
        self.tally["empty"] += rows["text"].null_count()
        self.tally["shortened"] += int(found["shortened"].sum())
        self.tally["unreadable"] += int(found["unreadable"].sum())
        self.tally["glossed"] += found["gloss"].count() if "gloss" in found else 0
        self.tally["undecided"] += int((~found["decided"]).sum())

    def _learnt_from(self, rows: pl.DataFrame, found: pl.DataFrame) -> pl.Series:
        in_pool = self.fitted.in_pool(rows)
        return in_pool | found["checked"].fill_null(False) if "checked" in found else in_pool
