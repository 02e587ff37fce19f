"""One pass over a labelled file, which keeps sums by group and label, and the rows whose texts were drawn."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from parc.datasets.label_sets import labels_in
from parc.errors import ParcError
from parc.review.codebook import Codebook
from parc.review.summary.groups import Grouping
from parc.review.summary.sampling import Totals
from parc.review.summary.threshold import STEPS

MAX_CELLS = 100_000  # groups times labels
UNSUMMED_ROWS = 10_000  # that are not yet worth adding up
SAME_TEXT = 0.99995  # a similarity that rounds to 1
NO_STEP = -1  # of a row with no guess
DRAWN = ["group", "key", "guess", "step", "told", "is_checked", "looks_learnt"]


class Sums:
    """Tables added up by their `keys`."""

    def __init__(self, *keys: str) -> None:
        self._keys = keys
        self._parts: list[pl.DataFrame] = []

    def add(self, part: pl.DataFrame) -> None:
        self._parts.append(self._summed(part))
        if sum(map(len, self._parts[1:])) > max(len(self._parts[0]), UNSUMMED_ROWS):
            self._parts = [self.table()]

    def table(self) -> pl.DataFrame:
        return self._summed(pl.concat(self._parts))

    def _summed(self, table: pl.DataFrame) -> pl.DataFrame:
        return table.group_by(self._keys, maintain_order=True).sum()


class GroupTally:
    """For the groups of one column, or with none for the whole file as group 0."""

    def __init__(self, column: str | None, codebook: Codebook) -> None:
        self.grouping = None if column is None else Grouping(column)
        self.codebook = codebook
        self.by_group = Sums("group")
        self.guessed = Sums("group", "label")
        self.counted = Sums("group", "label")
        self.drawn = Sums(*DRAWN)

    def add(self, rows: pl.DataFrame) -> None:
        if self.grouping:
            rows = rows.with_columns(group=self.grouping.numbers(rows[f"column {self.grouping.column}"]))
            self._check_size(rows["group"].to_numpy().max() + 1)
        self.by_group.add(_set_sums(rows, "group"))
        self.guessed.add(_by_label(rows.select("group", "rows", "confidence", label="guess"), self.codebook))
        self.counted.add(_by_label(rows.select("group", "rows", label="counted"), self.codebook))
        self.drawn.add(rows.filter("is_drawn").select(*DRAWN, "rows", "confidence"))

    def names(self) -> dict[int, str | None]:
        return self.grouping.in_order() if self.grouping else {0: None}

    def totals(self, labels: Sequence[str]) -> Totals:
        return _totals(self.by_group.table(), self.guessed.table(), "group", labels)

    def counts(self, labels: Sequence[str]) -> np.ndarray:
        """[groups, labels]: the predictions, and the guesses of undecided rows."""
        return _matrix(self.counted.table(), "group", "rows", len(self.names()), labels)

    def _check_size(self, groups: int) -> None:
        labels = len(self.codebook.classes)
        if self.grouping and groups * labels > MAX_CELLS:
            raise ParcError(
                f"The column {self.grouping.column!r} has at least {groups:,} values, and there are {labels:,} labels. "
                f"The limit for --by is {MAX_CELLS:,} shares. Use a coarser column."
            )


class Tally:
    def __init__(self, codebook: Codebook, columns: Sequence[str], drawn: pl.Series, answered: pl.Series) -> None:
        """`drawn` has the keys of the texts that may be in the sample, and `answered` those of all with an answer."""
        self.whole = GroupTally(None, codebook)
        self.by_column = [GroupTally(column, codebook) for column in columns]
        self.by_step = Sums("step")
        self._drawn = drawn.to_frame("key").unique().with_columns(is_drawn=True)
        self._answered = answered.to_frame("key").unique().with_columns(is_answered=True)

    def add(self, batch: pl.DataFrame) -> None:
        """A batch of `Labelled`."""
        for keys in (self._drawn, self._answered):
            batch = batch.join(keys, on="key", how="left", maintain_order="left")
        is_checked = pl.col("checked")
        guess = pl.when(~is_checked | pl.col("guess_confidence").is_not_null()).then("guess")
        confidence = pl.when(guess.is_not_null()).then(pl.col("guess_confidence").fill_null(0))
        is_certain = pl.col("confidence").eq_missing(1) | (pl.col("nearest_similarity") >= SAME_TEXT)
        rows = batch.with_columns(
            pl.col("is_drawn").fill_null(False),
            group=pl.lit(0, pl.Int64),
            rows=pl.lit(1, pl.Int64),
            guess=guess,
            confidence=confidence.fill_null(0),
            step=(confidence * STEPS + 1e-6).floor().cast(pl.Int64).fill_null(NO_STEP),
            counted=pl.coalesce("prediction", "guess"),
            told=pl.when(is_checked).then("prediction"),
            is_checked=is_checked,
            looks_learnt=~is_checked & is_certain.fill_null(False),
        )
        for tally in (self.whole, *self.by_column):
            tally.add(rows)
        self.by_step.add(
            rows.select(
                "step",
                "rows",
                "is_checked",
                "looks_learnt",
                unanswered=~is_checked & pl.col("is_answered").is_null(),
                undecided=pl.col("prediction").is_null(),
                uncounted=pl.col("counted").is_null(),
                guessed_none=pl.col("guess").eq_missing(""),
            ).cast(pl.Int64)
        )

    def total(self, name: str) -> int:
        """Of one of the sums by step."""
        return int(self.by_step.table()[name].sum())


def reported_labels(codebook: Codebook) -> list[str]:
    """Where a row may have several, the name for none of them is reported like a label."""
    if codebook.multi_label and codebook.other:
        return [*codebook.classes, codebook.other]
    return codebook.classes


def item_totals(cells: pl.DataFrame, codebook: Codebook) -> Totals:
    """Of drawn rows, by their `item`."""
    sets = _set_sums(cells, "item").group_by("item").sum()
    guessed = _by_label(cells.select("item", "rows", "confidence", label="guess"), codebook)
    return _totals(sets, guessed, "item", reported_labels(codebook))


def indicators(cells: pl.Series, codebook: Codebook) -> np.ndarray:
    """[cells, labels]; all 0 for a null."""
    table = _by_label(cells.to_frame("label").with_row_index("at").with_columns(rows=1), codebook)
    return _matrix(table, "at", "rows", len(cells), reported_labels(codebook))


def _set_sums(cells: pl.DataFrame, key: str) -> pl.DataFrame:
    has_guess = pl.col("guess").is_not_null()
    learnt = pl.col("rows") * (pl.col("is_checked") & ~has_guess)
    return cells.select(key, "rows", "confidence", learnt=learnt, guessed=pl.col("rows") * has_guess)


def _by_label(table: pl.DataFrame, codebook: Codebook) -> pl.DataFrame:
    """A row for each label in a row's `label`."""
    if codebook.multi_label:
        label = pl.col("label").replace("", codebook.other or "")
        table = table.with_columns(labels_in(label)).explode("label")
    return table.drop_nulls("label")


def _totals(sets: pl.DataFrame, guessed: pl.DataFrame, key: str, labels: Sequence[str]) -> Totals:
    sums = sets.sort(key).cast(pl.Float64)
    return Totals(
        rows=sums["rows"].to_numpy(),
        learnt=sums["learnt"].to_numpy(),
        guessed=sums["guessed"].to_numpy(),
        confidence=sums["confidence"].to_numpy(),
        label_guessed=_matrix(guessed, key, "rows", len(sets), labels),
        label_confidence=_matrix(guessed, key, "confidence", len(sets), labels),
    )


def _matrix(table: pl.DataFrame, key: str, value: str, sets: int, labels: Sequence[str]) -> np.ndarray:
    columns = table["label"].cast(pl.Enum(labels)).to_physical().to_numpy()
    matrix = np.zeros((sets, len(labels)))
    np.add.at(matrix, (table[key].to_numpy(), columns), table[value].to_numpy())
    return matrix
