"""One pass of a fitted method over the inputs, and what there is to say of it afterwards."""

import logging
import time
from collections import Counter
from collections.abc import Iterator
from itertools import batched

import polars as pl

from parc.cli.columns import AddedColumns
from parc.cli.destination import STDOUT
from parc.cli.evaluation import Evaluation
from parc.cli.input import Input
from parc.cli.settings import as_option
from parc.estimators.fast import FastMethod
from parc.estimators.fitted import FittedMethod
from parc.formats.table import Chunk
from parc.methods.teaching import STUDENT
from parc.progress import progress

LONG_RUN = 1800  # seconds
FEWEST_FOR_FAST = 20_000  # rows; with fewer, its sample is most of the work
CHUNKS_TOGETHER = 8  # so that the few rows that go on to the teacher make a batch

log = logging.getLogger(__name__)


class Labelling:
    def __init__(self, fitted: FittedMethod, threshold: float, fast: FastMethod | None, all_rows: int) -> None:
        self.fitted = fitted
        self.threshold = threshold
        self.fast = fast
        self.all_rows = all_rows
        self.timed_rows = 0
        self.timed_seconds = 0.0
        self.tally = Counter[str]()
        self.evaluation = Evaluation(fitted.task)
        self.may_suggest_fast = fast is None and not fitted.task.pair

    def chunks(self, source: Input, columns: AddedColumns) -> Iterator[Chunk]:
        """With the input's columns, and then ours."""
        self.fitted.warn_of_unknown_tokens(source.sample, source.reader.table.file.name)
        self.evaluation.blank += source.blank_gold
        with progress("rows", source.rows) as bar:
            for chunk, rows, found in self._predicted(source):
                found = found.hstack([(found["confidence"] >= self.threshold).alias("decided")])
                if rows["label"].count():
                    self.evaluation.add(rows["label"], found, self._learnt_from(rows, found))
                self._count(rows, found)
                yield Chunk(chunk.numbers, [*chunk.columns, *columns.cells(found, source.name)])
                bar.update(len(rows))

    def _predicted(self, source: Input) -> Iterator[tuple[Chunk, pl.DataFrame, pl.DataFrame]]:
        if self.fast:
            yield from _predicted_together(self.fast, source)
            return
        for chunk, rows in source.read():
            start = time.monotonic()
            found = self.fitted.predict(rows)
            if self.tally["rows"]:  # the first chunk has loaded the models
                self.timed_rows += len(rows)
                self.timed_seconds += time.monotonic() - start
                self._suggest_fast()
            yield chunk, rows, found

    def _suggest_fast(self) -> None:
        seconds = self.all_rows * self.timed_seconds / max(1, self.timed_rows)
        if self.may_suggest_fast and seconds > LONG_RUN and self.all_rows > FEWEST_FOR_FAST:
            hours = seconds / 3600
            log.info("This will take about %.1f hours. --fast is far quicker, at some cost in accuracy.", hours)
            self.may_suggest_fast = False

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
        # A student cannot tell what is unreadable.
        by_teacher = rows - self.tally[STUDENT]
        self.fitted.warn_of_unreadable(self.tally["unreadable"], self.tally["glossed"], by_teacher, as_option)
        place = "" if output == STDOUT else f" into {output}"
        log.info("Labelled %s rows with %s%s.", f"{rows:,}", self.fitted.method.name, place)
        if self.fast:
            log.info("Its student labelled %s of them.", f"{self.tally[STUDENT]:,}")
        self.evaluation.show(to_stderr=output == STDOUT)

    def _count(self, rows: pl.DataFrame, found: pl.DataFrame) -> None:
        self.tally["rows"] += len(rows)
        self.tally["empty"] += rows["text"].null_count()
        self.tally["shortened"] += int(found["shortened"].sum())
        self.tally["unreadable"] += int(found["unreadable"].sum())
        self.tally["undecided"] += int((~found["decided"]).sum())
        if "gloss" in found:
            self.tally["glossed"] += found["gloss"].count()
        if self.fast:
            self.tally[STUDENT] += int((found["labelled_by"] == STUDENT).sum())

    def _learnt_from(self, rows: pl.DataFrame, found: pl.DataFrame) -> pl.Series:
        in_pool = self.fitted.in_pool(rows)
        if "checked" in found:
            return in_pool | found["checked"].fill_null(False)
        return in_pool


def _predicted_together(fast: FastMethod, source: Input) -> Iterator[tuple[Chunk, pl.DataFrame, pl.DataFrame]]:
    for group in batched(source.read(), CHUNKS_TOGETHER, strict=False):
        found = fast.predict(pl.concat(rows for _, rows in group))
        for chunk, rows in group:
            yield chunk, rows, found.head(len(rows))
            found = found.slice(len(rows))
