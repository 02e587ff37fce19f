"""Draw many samples from a file whose true labels are known, and see how often the summary's claims hold."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import expit, softmax

from parc.review.summary.accuracy import estimate_accuracy
from parc.review.summary.predictor import Predictor
from parc.review.summary.sampling import Estimates, Sample, Totals, chance_of_drawing, sampling_rate, sums_by_group
from parc.review.summary.shares import estimate_shares
from parc.review.summary.threshold import STEPS, passes_test
from parc.tasks.intervals import wilson

ROWS = 20_000
TARGET = 0.9
RARE = 0.05
TOPICS = (0.25, 0.2, 0.15, 0.12, 0.11, 0.09, 0.08)
WITH_RARE = (0.5, 0.385, 0.045, 0.032, 0.021, 0.012, 0.005)


@dataclass(frozen=True)
class File:
    truth: np.ndarray  # [rows, labels], 0 or 1
    guess: np.ndarray  # the same
    confidence: np.ndarray
    group: np.ndarray  # from 0
    text: np.ndarray  # a number, which copies share
    multi_label: bool = False

    @classmethod
    def of(cls, truth: np.ndarray, guess: np.ndarray, confidence: np.ndarray, multi_label: bool = False) -> File:
        rows = len(truth)
        return cls(1.0 * truth, 1.0 * guess, confidence, np.zeros(rows, int), np.arange(rows), multi_label)

    @classmethod
    def joined(cls, files: Sequence[File]) -> File:
        """Each becomes a group."""
        truth, guess, confidence = (np.concatenate([getattr(one, name) for one in files]) for name in COLUMNS)
        whole = cls.of(truth, guess, confidence)
        return replace(whole, group=np.repeat(np.arange(len(files)), [len(one.text) for one in files]))

    def at(self, rows: np.ndarray) -> File:
        """These rows, each as a text of its own."""
        return File.of(self.truth[rows], self.guess[rows], self.confidence[rows], self.multi_label)

    @cached_property
    def groups(self) -> int:
        return int(self.group.max()) + 1

    @cached_property
    def whole(self) -> File:
        return replace(self, group=np.zeros_like(self.group))

    @cached_property
    def is_right(self) -> np.ndarray:
        return (self.truth == self.guess).all(1)

    @cached_property
    def copies(self) -> np.ndarray:
        return np.bincount(self.text)

    @cached_property
    def step(self) -> np.ndarray:
        return (self.confidence * STEPS).astype(int)

    @cached_property
    def all_totals(self) -> Totals:
        return self.totals(np.arange(len(self.text)), self.group, self.groups)

    @cached_property
    def facts(self) -> np.ndarray:
        """Each group's true shares, and then its accuracy."""
        return self.means(np.arange(len(self.text)))[0]

    def means(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """As `facts`, of some rows; and how many each group has."""
        values = np.column_stack([self.truth[rows], self.is_right[rows]])
        counts = np.bincount(self.group[rows], minlength=self.groups)[:, None]
        return sums_by_group(values, self.group[rows], self.groups) / counts.clip(1), counts

    def totals(self, rows: np.ndarray, sets: np.ndarray, count: int) -> Totals:
        ones = np.ones(len(rows))
        guess = self.guess[rows]
        confidence = self.confidence[rows]
        columns = ones, 0 * ones, ones, confidence, guess, guess * confidence[:, None]
        return Totals(*(sums_by_group(column, sets, count) for column in columns))


COLUMNS = ("truth", "guess", "confidence")


def summarised(file: File, drawn: np.ndarray) -> tuple[Estimates, Estimates, int | None]:
    """The groups' shares and accuracies, and the threshold's step, if the rows `drawn` are checked."""
    texts = np.unique(file.text[drawn])
    rate = sampling_rate(file.copies[texts], len(file.text))
    is_drawn = np.zeros(len(file.copies), bool)
    is_drawn[texts] = True
    rows = np.flatnonzero(is_drawn[file.text])
    chance = chance_of_drawing(file.copies[file.text[rows]], rate)

    def sample_of(grouped: File) -> Sample:
        keys = grouped.group[rows] * len(file.copies) + file.text[rows]
        _, first, item = np.unique(keys, return_index=True, return_inverse=True)
        return Sample(
            totals=file.totals(rows, item, len(first)),
            group=grouped.group[rows[first]],
            chance=chance[first],
            is_answered=np.ones(len(first), bool),
            truth=file.truth[rows[first]],
            right=np.bincount(item, file.is_right[rows]),
        )

    sample = sample_of(file)
    undrawn = file.all_totals.without(sample.totals, sample.group)
    shares = estimate_shares(undrawn, sample, Predictor.fit(sample_of(file.whole)), not file.multi_label)
    is_right = file.is_right[rows]
    right, wrong = (at_or_above(file.step[rows], kind * rate / chance) for kind in (is_right, ~is_right))
    safe = np.flatnonzero(passes_test(right, wrong, TARGET))
    return shares, estimate_accuracy(undrawn, sample), int(safe[0]) if len(safe) else None


def at_or_above(steps: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(steps, values, STEPS + 1)[::-1].cumsum()[::-1]


def draws(file: File, checked: int, trials: int, seed: int = 0) -> Iterator[tuple[File, np.ndarray]]:
    random = np.random.default_rng(seed)
    for _ in range(trials):
        yield file, random.choice(len(file.text), checked, replace=False)


def outcomes(trials: Iterable[tuple[File, np.ndarray]]) -> pl.DataFrame:
    """A row for each interval of each trial. Accuracy is the label -1."""
    parts = []
    for file, drawn in trials:
        shares, accuracy, step = summarised(file, drawn)
        alone, counts = file.means(drawn)
        columns = {
            "label": np.append(np.arange(file.truth.shape[1]), -1),
            "truth": file.facts,
            **{name: np.hstack([getattr(shares, name), getattr(accuracy, name)]) for name in ("value", "low", "high")},
            "alone": alone,
            "checked": counts,
            "has_threshold": np.array(step is not None),
            "falls_short": np.array(step is not None and file.is_right[file.step >= step].mean() < TARGET),
        }
        parts.append({name: np.broadcast_to(values, alone.shape).ravel() for name, values in columns.items()})
    table = pl.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in parts[0]})
    low, high = wilson(pl.col("alone"), pl.col("checked"))
    is_empty = pl.col("checked") == 0
    return table.with_columns(
        holds=pl.col("truth").is_between(pl.col("low") - 1e-9, pl.col("high") + 1e-9),
        width=pl.col("high") - pl.col("low"),
        wilson_holds=is_empty | pl.col("truth").is_between(low, high),
        wilson_width=pl.when(is_empty).then(1).otherwise(high - low),
    )


def scores(table: pl.DataFrame) -> dict[str, float | None]:
    """Of `outcomes`, in percent."""
    is_share = pl.col("label") >= 0
    is_rare = is_share & (pl.col("truth") < RARE)
    holds = pl.col("holds")
    found = table.select(
        accuracy=pl.col("truth").filter(~is_share).mean(),
        holds=holds.filter(is_share).mean(),
        rare_holds=holds.filter(is_rare).mean(),
        wilson_holds=pl.col("wilson_holds").filter(is_share).mean(),
        width=pl.col("width").filter(is_share).mean() / pl.col("wilson_width").filter(is_share).mean(),
        accuracy_holds=holds.filter(~is_share, pl.col("checked") > 0).mean(),
        has_threshold=pl.mean("has_threshold"),
        falls_short=pl.mean("falls_short"),
    )
    return (100 * found).row(0, named=True)


def invented(
    shares: Sequence[float], skill: float, bias: Sequence[float] = (), rows: int = ROWS, seed: int = 0
) -> File:
    """A classifier that sees the true label's logit raised by `skill`, through noise. `bias` goes to the first ones."""
    random = np.random.default_rng(seed)
    labels = np.eye(len(shares))
    truth = labels[random.choice(len(shares), rows, p=shares)]
    logits = skill * truth + random.normal(size=truth.shape)
    logits[:, : len(bias)] += bias
    probabilities = softmax(max(skill, 0.5) * logits, 1)
    return File.of(truth, labels[probabilities.argmax(1)], probabilities.max(1))


def invented_files() -> dict[str, File]:
    random = np.random.default_rng(1)
    good = invented(TOPICS, 2.5)
    skills = {3.0: TOPICS, 2.0: TOPICS[::-1], 1.0: WITH_RARE, 0.3: TOPICS}
    languages = [invented(shares, skill, [0, 0.8], ROWS // 4, at) for at, (skill, shares) in enumerate(skills.items())]
    sizes = (ROWS / 4 / np.arange(1, 31)).astype(int)
    regions = [
        invented(random.dirichlet(15 * np.array(TOPICS)).tolist(), random.uniform(1, 3), rows=size, seed=at)
        for at, size in enumerate(sizes)
    ]
    popularity = 1 / np.arange(1, ROWS + 1)
    text = random.choice(ROWS, ROWS, p=popularity / popularity.sum())
    copied = replace(good.at(text), text=text)
    truth = random.random((ROWS, 5)) < [0.45, 0.3, 0.15, 0.04, 0.015]
    chances = expit(2 * (2 * truth - 1.5 + random.normal(size=truth.shape)))
    return {
        "near perfect": invented(TOPICS, 4.5),
        "good": good,
        "poor": invented(TOPICS, 0.7),
        "no better than chance": invented(TOPICS, 0),
        "two labels": invented((0.7, 0.3), 1.2),
        "one label given twice as often as is true": invented((0.22, 0.48, 0.3), 1.6, [1.3]),
        "a label that is never given": invented(TOPICS, 2.5, [0, -99]),
        "confidence that means nothing": replace(good, confidence=random.uniform(0.3, 1, ROWS)),
        "rare labels, near perfect": invented(WITH_RARE, 4.5),
        "rare labels, good": invented(WITH_RARE, 2.5),
        "rare labels, poor": invented(WITH_RARE, 0.7),
        "several labels a row": File.of(truth, chances > 0.5, np.maximum(chances, 1 - chances).prod(1), True),
        "a file of 400 rows": invented(WITH_RARE, 2.0, rows=400),
        "many copies of some texts": copied,
        "many copies, by 4 groups": replace(copied, group=random.integers(4, size=ROWS)),
        "by 4 languages, good to useless": File.joined(languages),
        "by 30 groups, most of them small": File.joined(regions),
    }
