"""Accuracy, macro F1 and a confusion matrix for an input that has gold labels."""

import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from parc.analysis.metrics import BAND, RIGHT, scores, tally

WIDEST = 14  # labels in a matrix; beyond that, the commonest mistakes are listed
KEYS = ["decided"]


class Evaluation:
    def __init__(self, classes: list[str]) -> None:
        self.classes = classes
        self.counts: pl.DataFrame | None = None
        self.left_out = 0

    def add(self, gold: pl.Series, found: pl.DataFrame, in_pool: pl.Series) -> None:
        """A row that the classifier learnt from says nothing of how it does on new ones."""
        self.left_out += int((in_pool & gold.is_not_null()).sum())
        if len(more := tally(found.with_columns(label=gold).filter(~in_pool), KEYS)):
            both = more if self.counts is None else pl.concat([self.counts, more])
            self.counts = both.group_by(*KEYS, "label", "prediction", BAND).sum()

    def show(self, to_stderr: bool) -> None:
        console = Console(stderr=to_stderr, highlight=False, markup=False, width=max(Console().width, 160))
        if self.left_out:
            console.print(f"{self.left_out:,} labelled rows are also in the pool, and are not scored.")
        if self.counts is None:
            return
        found = scores(self.counts.with_columns(decided=True), KEYS).row(0, named=True)
        console.print(
            f"Accuracy {found['accuracy']:.1%} (95% interval {found['ci_low']:.1%} to {found['ci_high']:.1%}) and "
            f"macro F1 {found['macro_f1']:.1%} on {found['n']:,} rows. "
            f"Calibration error {found['calibration_error']:.1%}."
        )
        for sure in scores(self.counts, KEYS).filter("decided", pl.col("n") < found["n"]).to_dicts():
            console.print(f"Accuracy {sure['accuracy']:.1%} on the {sure['n']:,} rows that reach the threshold.")
        pairs = self.counts.group_by("label", "prediction").agg(pl.col("rows").sum())
        console.print(self._matrix(pairs) if len(self.classes) <= WIDEST else self._mistakes(pairs))

    def _matrix(self, pairs: pl.DataFrame) -> Table:
        counts = {(label, prediction): rows for label, prediction, rows in pairs.rows()}
        table = Table("true \\ predicted", box=box.SIMPLE_HEAD, show_edge=False)
        for label in self.classes:
            table.add_column(Text(label), justify="right")
        for label in self.classes:
            table.add_row(Text(label), *(str(counts.get((label, other), 0)) for other in self.classes))
        return table

    @staticmethod
    def _mistakes(pairs: pl.DataFrame) -> Table:
        table = Table("true", "predicted", "rows", title="Commonest confusions", box=box.SIMPLE_HEAD, show_edge=False)
        for row in pairs.filter(~RIGHT).sort(-pl.col("rows").cast(int), "label", "prediction").head(20).rows():
            table.add_row(*(Text(str(cell)) for cell in row))
        return table
