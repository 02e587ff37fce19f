"""How well the predictions match the gold labels of an input that has them."""

import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from parc.tasks.base import Task
from parc.tasks.multi_label import MultiLabel

WIDEST = 14  # labels in a matrix; beyond that, the commonest mistakes are listed
LISTED = 20
KEYS = ["decided"]
SCORES = {"precision": "precision", "recall": "recall", "f1": "F1"}  # each with its title


class Evaluation:
    def __init__(self, task: Task) -> None:
        self.task = task
        self.counts: pl.DataFrame | None = None
        self.left_out = 0
        self.blank = 0  # rows of a multi-label task whose gold cells are empty

    def add(self, gold: pl.Series, found: pl.DataFrame, in_pool: pl.Series) -> None:
        """A row that the classifier learnt from says nothing of how it does on new ones."""
        self.left_out += int((in_pool & gold.is_not_null()).sum())
        counts = self.task.counts(found.with_columns(label=gold).filter(~in_pool), KEYS)
        if counts.is_empty():
            return
        if self.counts is not None:
            counts = pl.concat([self.counts, counts])
        self.counts = counts.group_by(pl.exclude("rows", "confidence")).sum()

    def show(self, to_stderr: bool) -> None:
        console = Console(stderr=to_stderr, highlight=False, markup=False, width=max(Console().width, 160))
        if self.left_out:
            console.print(f"{self.left_out:,} labelled rows are also in the pool or were checked, and are not scored.")
        if self.counts is None:
            return
        counts = self.counts.with_columns(decided=True)
        found = self.task.metrics(counts, KEYS).row(0, named=True)
        accuracy = f"{found['accuracy']:.1%} (95% interval {found['ci_low']:.1%} to {found['ci_high']:.1%})"
        calibration = f"Calibration error {found['calibration_error']:.1%}."
        if isinstance(self.task, MultiLabel):
            console.print(
                f"Macro F1 {found['macro_f1']:.1%} and micro F1 {found['micro_f1']:.1%} on {found['n']:,} rows; "
                f"'yes to all' gets {found['yes_to_all_macro_f1']:.1%} and {found['yes_to_all_micro_f1']:.1%}."
            )
            console.print(f"Accuracy {accuracy}, for which all of a row's labels must be right. {calibration}")
        else:
            macro_f1 = f"macro F1 {found['macro_f1']:.1%}"
            console.print(f"Accuracy {accuracy} and {macro_f1} on {found['n']:,} rows. {calibration}")
        if self.blank:
            console.print(f"Rows with no gold label ({self.blank:,}) are scored as rows that no label applies to.")
        for sure in self.task.metrics(self.counts, KEYS).filter("decided", pl.col("n") < found["n"]).to_dicts():
            console.print(f"Accuracy {sure['accuracy']:.1%} on the {sure['n']:,} rows that reach the threshold.")
        console.print(self._details(counts))

    def _details(self, counts: pl.DataFrame) -> Table:
        if isinstance(self.task, MultiLabel):
            return table_by_label(self.task.by_label(counts, KEYS), SCORES | {"yes_to_all_f1": "yes to all"})
        pairs = counts.group_by("label", "prediction").agg(pl.col("rows").sum())
        return self._matrix(pairs) if len(self.task.classes) <= WIDEST else self._mistakes(pairs)

    def _matrix(self, pairs: pl.DataFrame) -> Table:
        counts = {(label, prediction): rows for label, prediction, rows in pairs.rows()}
        table = Table("true \\ predicted", box=box.SIMPLE_HEAD, show_edge=False)
        for label in self.task.classes:
            table.add_column(Text(label), justify="right")
        for label in self.task.classes:
            table.add_row(Text(label), *(str(counts.get((label, other), 0)) for other in self.task.classes))
        return table

    @staticmethod
    def _mistakes(pairs: pl.DataFrame) -> Table:
        table = Table("true", "predicted", "rows", title="Commonest confusions", box=box.SIMPLE_HEAD, show_edge=False)
        mistakes = pairs.filter(pl.col("label") != pl.col("prediction"))
        for row in mistakes.sort(-pl.col("rows"), "label", "prediction").head(LISTED).rows():
            table.add_row(*(Text(str(cell)) for cell in row))
        return table


def table_by_label(labels: pl.DataFrame, scores: dict[str, str] = SCORES) -> Table:
    """`labels` is from a task's `by_label`."""
    table = Table("label", box=box.SIMPLE_HEAD, show_edge=False)
    if len(labels) > LISTED:
        table.title = "Commonest labels"
        labels = labels.sort(-pl.col("true"), "label").head(LISTED)
    for title in ("true", "predicted", *scores.values()):
        table.add_column(title, justify="right")
    for row in labels.to_dicts():
        shares = [f"{row[name]:.1%}" for name in scores]
        table.add_row(Text(row["label"]), f"{row['true']:,}", f"{row['predicted']:,}", *shares)
    return table
