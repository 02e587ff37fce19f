"""Intervals and paired tests of F1, against scipy on scikit-learn's F1."""

import numpy as np
import polars as pl
import pytest
from label_sets_data import TASK, noisy, predicted_sets
from scipy import stats
from sklearn.metrics import f1_score

from parc.analysis.f1 import mean_f1, paired_f1_test

TRUTH = np.random.default_rng(0).random((150, 3)) < (0.5, 0.3, 0.2)


def macro(truth, guess):
    return np.mean(2 * (truth & guess).sum(0) / (truth.sum(0) + guess.sum(0)).clip(1))


def interval(*tables):
    (found,) = mean_f1(TASK, pl.concat(tables), ["task"]).to_dicts()
    return found["macro_f1_low"], found["macro_f1_high"]


def test_the_mean_weighs_languages_and_then_seeds_equally():
    runs = [("sw", 0, TRUTH), ("sw", 1, TRUTH), ("af", 0, TRUTH[:40])]
    guesses = [noisy(truth, 0.1 * at, at) for at, (_, _, truth) in enumerate(runs, 1)]
    pairs = list(zip(runs, guesses, strict=True))
    table = pl.concat(predicted_sets(truth, guess, language, seed=seed) for (language, seed, truth), guess in pairs)
    (found,) = mean_f1(TASK, table, ["task"]).to_dicts()
    for average in ("macro", "micro"):
        scores = [f1_score(truth, guess, average=average) for (_, _, truth), guess in pairs]
        assert found[f"{average}_f1"] == pytest.approx(np.average(scores, weights=[1, 1, 2]))
    assert found["n"] == 190
    assert mean_f1(TASK, table.sample(fraction=1, shuffle=True, seed=0), ["task"]).to_dicts() == [found]


def test_the_interval_is_the_bootstraps_and_translations_and_seeds_add_no_rows():
    guess = noisy(TRUTH, 0.2, 1)
    assert macro(TRUTH, guess) == pytest.approx(f1_score(TRUTH, guess, average="macro"))
    rows = (np.arange(len(TRUTH)),)
    expected = stats.bootstrap(rows, lambda at: macro(TRUTH[at], guess[at]), method="percentile", rng=0)
    low, high = interval(predicted_sets(TRUTH, guess, parallel=True))
    assert (low, high) == pytest.approx(tuple(expected.confidence_interval), abs=0.007)
    languages = ["af", "sw", "te", "ur"]
    assert interval(*(predicted_sets(TRUTH, guess, one, True) for one in languages)) == pytest.approx((low, high))
    assert interval(*(predicted_sets(TRUTH, guess, seed=seed) for seed in range(3))) == pytest.approx((low, high))
    apart = interval(*(predicted_sets(TRUTH, guess, one) for one in languages))
    assert apart[1] - apart[0] == pytest.approx((high - low) / 2, rel=0.12)


@pytest.mark.parametrize("flipped", [0.15, 0.4])
def test_the_paired_test_matches_the_exact_one(flipped):
    truth = TRUTH[:11]
    guesses = np.concatenate([noisy(truth, 0.1, 1), noisy(truth, flipped, 2)])
    first, second = np.arange(22).reshape(2, 11)
    expected = stats.permutation_test(
        (first, second),
        lambda one, other: macro(truth, guesses[one]) - macro(truth, guesses[other]),
        permutation_type="samples",
        n_resamples=np.inf,
    )

    def tables(rows, languages=("sw",), seeds=(None,)):
        cells = [predicted_sets(truth, guesses[rows], one, True, seed=seed) for one in languages for seed in seeds]
        return pl.concat(cells)

    for found in [
        paired_f1_test(TASK, tables(first), tables(second, ["sw", "zu"])),
        paired_f1_test(TASK, tables(first, ["sw", "af"], [0, 1]), tables(second, ["sw", "af"], [0, 1, 2])),
        paired_f1_test(TASK, tables(first), tables(second, ["sw-human"]), across_languages=True),
    ]:
        assert found.first - found.second == pytest.approx(expected.statistic)
        assert found.p == pytest.approx(expected.pvalue, abs=0.015)


def test_the_paired_test_takes_only_the_rows_that_both_scored():
    table = predicted_sets(TRUTH, noisy(TRUTH, 0.2, 1))
    found = paired_f1_test(TASK, table, table.head(50))
    assert (found.rows, found.p, found.first) == (50, 1, found.second)
    assert paired_f1_test(TASK, table.head(50), table.tail(50)) is None
