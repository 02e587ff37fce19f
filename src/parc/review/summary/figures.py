"""All that a summary says, worked out from a labelled file and the answers."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from parc.datasets.label_sets import SEPARATOR, mentions_in
from parc.errors import ParcError
from parc.review.codebook import Codebook
from parc.review.labelled import Labelled
from parc.review.summary.accuracy import estimate_accuracy
from parc.review.summary.drawn import Answers, LeftOut
from parc.review.summary.predictor import Predictor
from parc.review.summary.sampling import Estimates, Sample, Totals, chance_of_drawing, sampling_rate, sums_by_group
from parc.review.summary.shares import estimate_shares
from parc.review.summary.tally import NO_STEP, GroupTally, Tally, indicators, item_totals, reported_labels
from parc.review.summary.threshold import FEWEST_TO_SHOW, STEPS, Triage

MAX_SAMPLE_CELLS = 2_000_000  # drawn texts, in each group that has them, times labels
UNLIKELY = 5  # standard errors between a sample and its file
UNDECIDED = "(undecided)"


@dataclass(frozen=True)
class Breakdown:
    """By the values of a column. With none, the whole file is the one group."""

    column: str | None
    groups: list[str | None]  # None is blank
    rows: np.ndarray  # [groups]
    counts: np.ndarray  # [groups, labels], as the classifier has them
    checked: np.ndarray  # [groups]: texts of the sample that were answered
    shares: Estimates | None = None
    accuracy: Estimates | None = None

    @property
    def plain_shares(self) -> np.ndarray:
        return self.counts / self.rows[:, None]


@dataclass(frozen=True)
class Doubts:
    """About the sample."""

    skipped: int = 0  # texts
    without_guess: int = 0  # texts that the classifier learnt from, and could not set aside
    looks_learnt: bool = False  # though the file does not say so
    is_unlike_file: bool = False


@dataclass(frozen=True)
class Summary:
    labels: list[str]
    multi_label: bool
    whole: Breakdown
    by_column: list[Breakdown]
    undecided: int  # rows under the threshold that the file was labelled with
    uncounted: int  # those of them that have no guess either
    triage: Triage | None = None
    doubts: Doubts = field(default_factory=Doubts)
    left_out: LeftOut = field(default_factory=LeftOut)

    @property
    def is_checked(self) -> bool:
        return self.whole.shares is not None

    @property
    def labels_by_share(self) -> np.ndarray:
        """Their positions, from the commonest."""
        shares = self.whole.shares.value if self.whole.shares else self.whole.plain_shares
        return np.argsort(-shares[0], kind="stable")


def summarise(labelled: Labelled, answers: Answers | None, columns: Sequence[str], accuracy: float) -> Summary:
    no_keys = pl.Series(dtype=pl.UInt64)
    drawn = answers.drawn_keys if answers else no_keys
    answered = answers.answered_keys if answers else no_keys
    tally = Tally(labelled.codebook, columns, drawn, answered)
    for batch in labelled.batches(columns):
        tally.add(batch)
    if answers is None:
        summary = _with_undecided(_plain_counts(tally))
    else:
        if tally.total("is_checked"):
            _refuse_columns_with_answers(labelled, columns)
        texts, left_out = answers.sample(labelled, tally.whole.drawn.table()["key"])
        summary = replace(_estimated(tally, texts, accuracy), left_out=left_out)
    if not summary.labels:
        raise ParcError(f"No row of {labelled.file.name} has a label. Name the labels with --labels.")
    return summary


def _refuse_columns_with_answers(labelled: Labelled, columns: Sequence[str]) -> None:
    """The sample would fall into other groups than rows like it do."""
    part = labelled.parts[0]
    ours = [at for name, at in part.positions.items() if name in ("prediction", "confidence") or name.startswith("p_")]
    for column in columns:
        if part.table.find(column) in ours:
            raise ParcError(
                f"In a checked row the column {column!r} follows the person's answer, so its groups cannot be "
                "corrected. Use --by guess, or a column of your own."
            )


def _refuse_name_for_no_label(cells: pl.DataFrame) -> None:
    """Taken for a label, the name that --other gave would be wrong wherever the speaker said that none fits."""
    guessed = cells.drop_nulls(["guess", "label"])
    is_none = pl.col("label") == ""
    by_guess = guessed.group_by("guess").agg(count=is_none.sum(), share=is_none.mean())
    suspects = by_guess.filter(pl.col("count") > 1, pl.col("share") >= 0.5).sort("count", "guess", descending=True)
    in_sets = set(mentions_in(guessed.filter(pl.col("guess").str.contains(SEPARATOR))["guess"]))
    for name in suspects["guess"]:
        if SEPARATOR not in name and name not in in_sets:
            raise ParcError(
                f"Where the classifier says {name!r}, the answers mostly say that no label fits. If that is what "
                f"it means, add --other {shlex.quote(name)}. If not, give --other a new name for such rows."
            )


def _estimated(tally: Tally, texts: pl.DataFrame, accuracy: float) -> Summary:
    """`texts` has the `key` and `label` of each text of the random sample."""
    codebook = tally.whole.codebook
    rows = tally.total("rows")
    found = tally.whole.drawn.table().group_by("key").agg(pl.col("told").drop_nulls().first(), copies=pl.sum("rows"))
    texts = texts.join(found, on="key", maintain_order="left").with_columns(label=pl.coalesce("label", "told"))
    if not texts["label"].count():
        return _with_undecided(_plain_counts(tally))
    copies = texts["copies"].to_numpy()
    rate = sampling_rate(copies, rows)
    texts = texts.select("key", "label", chance=chance_of_drawing(copies, rate))

    cells = _drawn_cells(tally.whole, texts)
    if codebook.multi_label and not codebook.other and not tally.total("guessed_none"):
        _refuse_name_for_no_label(cells)
    looks_learnt = _looks_learnt(cells, tally.total("looks_learnt"), rows) or _only_repeats_answers(cells)
    sample, undrawn = _sample(tally.whole, cells, looks_learnt)
    predictor = Predictor.fit(sample)

    def breakdown(groups: GroupTally) -> Breakdown:
        sample, undrawn = _sample(groups, _drawn_cells(groups, texts), looks_learnt)
        order = list(groups.names())
        return replace(
            _counted(groups),
            checked=sums_by_group(sample.is_answered, sample.group, len(order))[order],
            shares=estimate_shares(undrawn, sample, predictor, sum_to_one=not codebook.multi_label)[order],
            accuracy=estimate_accuracy(undrawn, sample)[order],
        )

    has_answered_guess = (sample.totals.guessed * sample.is_answered).any()
    return replace(
        _plain_counts(tally),
        whole=breakdown(tally.whole),
        by_column=[breakdown(groups) for groups in tally.by_column],
        triage=_triage(tally, cells, rate, accuracy) if has_answered_guess else None,
        doubts=Doubts(
            skipped=int((~sample.is_answered).sum()),
            without_guess=int(sample.has_no_guess.sum()),
            looks_learnt=looks_learnt,
            is_unlike_file=_is_unlike(sample, undrawn),
        ),
    )


def _plain_counts(tally: Tally) -> Summary:
    codebook = tally.whole.codebook
    return Summary(
        labels=reported_labels(codebook),
        multi_label=codebook.multi_label,
        whole=_counted(tally.whole),
        by_column=[_counted(groups) for groups in tally.by_column],
        undecided=tally.total("undecided"),
        uncounted=tally.total("uncounted"),
    )


def _with_undecided(summary: Summary) -> Summary:
    """Rows with no guess at all are counted as a label, so that plain shares still add up."""
    if not summary.uncounted or summary.multi_label:
        return summary

    def completed(breakdown: Breakdown) -> Breakdown:
        rest = breakdown.rows - breakdown.counts.sum(1)
        return replace(breakdown, counts=np.column_stack([breakdown.counts, rest]))

    by_column = list(map(completed, summary.by_column))
    return replace(summary, labels=[*summary.labels, UNDECIDED], whole=completed(summary.whole), by_column=by_column)


def _counted(tally: GroupTally) -> Breakdown:
    labels = reported_labels(tally.codebook)
    names = tally.names()
    order = list(names)
    column = tally.grouping.column if tally.grouping else None
    rows = tally.totals(labels).rows[order]
    return Breakdown(column, list(names.values()), rows, tally.counts(labels)[order], np.zeros(len(order)))


def _drawn_cells(tally: GroupTally, texts: pl.DataFrame) -> pl.DataFrame:
    """The rows of the sample's texts, with an `item` for each text in each group."""
    cells = tally.drawn.table().join(texts, on="key").sort("group", "key", "guess", "step")
    right = pl.col("rows") * (pl.col("guess") == pl.col("label")).fill_null(False)
    return cells.with_columns(item=pl.struct("group", "key").rle_id(), right=right)


def _sample(tally: GroupTally, cells: pl.DataFrame, forget_guesses: bool) -> tuple[Sample, Totals]:
    """Also returns each group's other rows."""
    codebook = tally.codebook
    items = cells.group_by("item", maintain_order=True).agg(pl.first("group", "label", "chance"), pl.sum("right"))
    _check_size(len(items), codebook)
    group = items["group"].to_numpy()
    totals = item_totals(cells, codebook)
    undrawn = tally.totals(reported_labels(codebook)).without(totals, group)
    sample = Sample(
        totals=totals.as_learnt() if forget_guesses else totals,
        group=group,
        chance=items["chance"].to_numpy(),
        is_answered=items["label"].is_not_null().to_numpy(),
        truth=indicators(items["label"], codebook),
        right=items["right"].to_numpy() * (not forget_guesses),
    )
    return sample, undrawn


def _check_size(items: int, codebook: Codebook) -> None:
    labels = len(codebook.classes)
    if items * labels > MAX_SAMPLE_CELLS:
        raise ParcError(
            f"There are {items:,} checked rows and {labels:,} labels, and the limit for their product is "
            f"{MAX_SAMPLE_CELLS:,}. Use a random part of the checked rows, or a coarser --by."
        )


def _triage(tally: Tally, cells: pl.DataFrame, rate: float, accuracy: float) -> Triage:
    def by_step(table: pl.DataFrame, values: pl.Expr) -> np.ndarray:
        known = table.filter(pl.col("step") != NO_STEP)
        return np.bincount(known["step"], known.select(values).to_series(), STEPS + 1)

    draws = rate / pl.col("chance")  # how often a row is expected to have been drawn, given that its text was
    file = tally.by_step.table()
    return Triage.of(
        accuracy,
        right=by_step(cells, draws * pl.col("right")),
        wrong=by_step(cells, draws * (pl.col("rows") - pl.col("right"))),
        known_right=by_step(cells, pl.col("right")),
        rows=by_step(file, pl.col("rows")),
        unanswered=by_step(file, pl.col("unanswered")),
        unguessed=int(file.filter(step=NO_STEP)["unanswered"].sum()),
    )


def _looks_learnt(cells: pl.DataFrame, certain: int, rows: int) -> bool:
    """Whether far more of the sample than of the other rows is in the pool, or has a confidence of 1."""
    undrawn = rows - cells["rows"].to_numpy().sum()
    if not undrawn:
        return False
    expected = (certain - cells.filter("looks_learnt")["rows"].to_numpy().sum()) / undrawn
    items = cells.group_by("item").agg(pl.any("looks_learnt"))["looks_learnt"].to_numpy()
    return bool(_standard_errors(items.mean(), expected, min(len(items), undrawn)) > UNLIKELY)


def _only_repeats_answers(cells: pl.DataFrame) -> bool:
    """In a file that was cut down to its predictions, nothing else shows that they are a person's labels."""
    guessed = cells.drop_nulls(["guess", "label"])
    if guessed["key"].n_unique() < FEWEST_TO_SHOW or guessed["confidence"].sum():
        return False
    return (guessed["guess"] == guessed["label"]).all()


def _is_unlike(sample: Sample, undrawn: Totals) -> bool:
    """In its guesses or their confidence, as the first rows of a sorted file or the least certain would be."""
    totals = sample.totals
    weights = sample.weights * (totals.guessed > 0)
    if not (weights.any() and undrawn.guessed.any()):
        return False
    drawn = np.column_stack([totals.label_guessed, totals.confidence]) / totals.guessed.clip(1)[:, None]
    expected = np.append(undrawn.label_guessed, undrawn.confidence) / undrawn.guessed[0]
    size = 1 / ((weights**2).sum() / weights.sum() ** 2 + np.average(totals.rows, 0, weights) / undrawn.guessed[0])
    return bool((abs(_standard_errors(np.average(drawn, 0, weights), expected, size)) > UNLIKELY).any())


def _standard_errors(mean: np.ndarray, expected: np.ndarray, size: float) -> np.ndarray:
    """Between the mean of so many values from 0 to 1 and what was expected. It errs low."""
    return (mean - expected) * size / np.sqrt(size * expected * (1 - expected) + 1)
