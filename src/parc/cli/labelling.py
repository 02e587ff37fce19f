"""One pass of a fitted method over the input, and what there is to say of it afterwards."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl
import pyarrow as pa

from parc.cli.evaluation import Evaluation
from parc.cli.input import Input
from parc.cli.options import Options
from parc.cli.settings import as_option
from parc.estimators.fitted import FittedMethod
from parc.formats.table import Chunk
from parc.formats.writing import arrow_type, types_of
from parc.progress import progress

LABEL_COLUMNS = ("prediction", "nearest_label")
EVIDENCE_CHARACTERS = 1000

log = logging.getLogger(__name__)


class Labelling:
    def __init__(self, fitted: FittedMethod, options: Options, values: Sequence[Any]) -> None:
        """`values` are the classes as the output has them."""
        self.fitted = fitted
        self.options = options
        self.values = dict(zip(fitted.task.classes, values, strict=True))
        self.tally = Counter[str]()
        self.evaluation = Evaluation(fitted.task)

    def columns(self) -> dict[str, pa.DataType]:
        label_type = arrow_type(types_of(self.values.values()))
        columns = {"prediction": label_type, "confidence": pa.float64()}
        if self.options.probabilities:
            columns |= {f"p_{label}": pa.float64() for label in self.values}
        if len(self.fitted.state.checked):
            columns["checked"] = pa.bool_()
        if self.fitted.has_gloss:
            columns["gloss"] = pa.string()
        if self.fitted.has_nearest:
            columns["nearest_text"] = pa.string()
            if self.fitted.state.pool["label"].count():
                columns["nearest_label"] = label_type
            columns["nearest_similarity"] = pa.float64()
        return columns

    def chunks(self, source: Input) -> Iterator[Chunk]:
        names = list(self.columns())
        decided = pl.col("confidence") >= self.options.threshold
        with progress("rows", source.rows) as bar:
            for chunk, rows in source.read():
                found = self.fitted.predict(rows)
                if rows["label"].count():
                    self.evaluation.add(
                        rows["label"], found.with_columns(decided=decided), self._learnt_from(rows, found)
                    )
                self.tally["empty"] += rows["text"].null_count()
                self.tally["shortened"] += int(found["shortened"].sum())
                self.tally["unreadable"] += int(found["unreadable"].sum())
                self.tally["glossed"] += found["gloss"].count() if "gloss" in found else 0
                self.tally["undecided"] += len(found.filter(~decided))
                shown = found.select(names).with_columns(
                    pl.when(decided).then("prediction"),
                    pl.col(pl.Float32).cast(pl.Float64).round(6),
                    pl.col("^(nearest_text|gloss)$").str.head(EVIDENCE_CHARACTERS),
                )
                yield Chunk(chunk.numbers, [*chunk.columns, *map(self._cells, shown)])
                bar.update(len(rows))

    def summarise(self, rows: int) -> None:
        notes = {
            "empty": "have no text, and are kept with no prediction",
            "shortened": "were shortened to fit the model",
            "undecided": f"are under the threshold of {self.options.threshold:g}, and are left undecided",
        }
        for name, note in notes.items():
            if self.tally[name]:
                log.warning("%s of %s rows %s.", f"{self.tally[name]:,}", f"{rows:,}", note)
        self.fitted.warn_of_unreadable(self.tally["unreadable"], self.tally["glossed"], rows, as_option)
        to_stdout = self.options.output == "-"
        place = "" if to_stdout else f" into {self.options.output}"
        log.info("Labelled %s rows with %s%s.", f"{rows:,}", self.fitted.method.name, place)
        self.evaluation.show(to_stderr=to_stdout)

    def _learnt_from(self, rows: pl.DataFrame, found: pl.DataFrame) -> pl.Series:
        in_pool = self.fitted.in_pool(rows)
        return in_pool | found["checked"].fill_null(False) if "checked" in found else in_pool

    def _cells(self, column: pl.Series) -> list[Any]:
        cells = column.to_list()
        return list(map(self.values.get, cells)) if column.name in LABEL_COLUMNS else cells
