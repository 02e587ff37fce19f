"""Intervals, paired tests and correlations, against scipy and against counting."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

from parc.analysis.metrics import PREDICTIONS
from parc.analysis.statistics import correlations, mean_accuracy, paired_test


def predicted(outcomes, parallel=False, **cell):
    """Predictions that are right where `outcomes`, a list for each language, has a true value."""
    cell = {"task": "t", "method": "vote", "label": "a", "confidence": 1.0} | cell
    rows = [
        cell
        | {"language": language, "observation": str(number) if parallel else f"{language} {number}"}
        | {"id": str(number), "prediction": "a" if right else "b"}
        for language, rights in outcomes.items()
        for number, right in enumerate(rights, 1)
    ]
    return pl.DataFrame(rows, PREDICTIONS)


def drawn(seed, sizes, accuracy=0.6):
    random = np.random.default_rng(seed)
    return {f"l{at}": random.random(size) < accuracy for at, size in enumerate(sizes)}


def interval(predictions):
    return mean_accuracy(predictions, ["task"])["ci_low", "ci_high"].row(0)


def wilson(right, rows):
    return pytest.approx(tuple(stats.binomtest(right, rows).proportion_ci(method="wilson")), abs=1e-6)


def enumerated_p(differences):
    def total(values, axis):
        return values.sum(axis) + 100  # scipy's tolerance for ties is relative

    differences = differences[np.abs(differences) > 1e-12]
    return stats.permutation_test([differences], total, permutation_type="samples", n_resamples=np.inf).pvalue


def test_translations_are_one_observation_and_unrelated_rows_are_two():
    outcomes = dict.fromkeys(["sw", "te"], [1] * 13 + [0] * 7)
    assert interval(predicted(outcomes, parallel=True)) == wilson(13, 20)
    assert interval(predicted(outcomes)) == wilson(26, 40)
    perfect = dict.fromkeys(["sw", "te"], [1] * 20)
    assert interval(predicted(perfect, parallel=True)) == wilson(20, 20)
    assert interval(predicted(perfect)) == wilson(40, 40)


def test_the_observation_and_not_the_id_says_which_rows_translate_each_other():
    swahili = predicted({"sw": [1] * 13 + [0] * 7}, parallel=True)
    renumbered = swahili.with_columns(pl.col("id").reverse(), language=pl.lit("sw-human"))
    both = pl.concat([swahili, renumbered])
    assert interval(both) == wilson(13, 20)
    assert paired_test(swahili, renumbered, across_languages=True).rows == 20
    assert interval(both.with_columns(observation=pl.lit(None, pl.String))) == wilson(26, 40)


def test_languages_weigh_equally_so_a_small_one_widens_the_interval():
    predictions = predicted({"sw": [1, 1], "te": [1, 0] * 500})
    assert mean_accuracy(predictions, ["task"])["accuracy", "n"].row(0) == (pytest.approx(0.75), 1002)
    low, high = interval(predictions)
    assert low < 0.5 < 0.9 < high


def test_seeds_do_not_narrow_an_interval():
    rights = [1] * 13 + [0] * 7
    for languages in (["sw"], ["sw", "te", "ur"]):
        seeds = [
            predicted(dict.fromkeys(languages, np.roll(rights, 4 * seed)), parallel=True, seed=seed)
            for seed in range(5)
        ]
        assert interval(pl.concat(seeds)) == wilson(13, 20)


@pytest.mark.parametrize("size", [5, 60, 5000])
def test_for_one_language_and_seed_the_paired_test_is_mcnemars(size):
    first = drawn(1, [size], 0.7)
    second = drawn(2, [size], 0.4)
    wins = int((first["l0"] > second["l0"]).sum())
    losses = int((first["l0"] < second["l0"]).sum())
    found = paired_test(predicted(first), predicted(second).reverse())
    assert found.p == pytest.approx(stats.binomtest(wins, wins + losses).pvalue, rel=1e-9, abs=0)


@pytest.mark.parametrize("parallel", [False, True])
@pytest.mark.parametrize("sizes, seeds", [([8, 8, 8], (1, 1)), ([11, 7, 3], (1, 1)), ([7, 5, 3], (3, 2))])
def test_the_paired_test_equals_flipping_every_sign(parallel, sizes, seeds):
    sides = []
    means = []
    for count, accuracy in zip(seeds, (0.8, 0.45), strict=True):
        runs = [drawn([seed, int(100 * accuracy)], sizes, accuracy) for seed in range(count)]
        sides.append(pl.concat(predicted(run, parallel, seed=seed) for seed, run in enumerate(runs)))
        means.append([np.mean([run[language] for run in runs], 0) for language in runs[0]])
    shares = np.zeros((len(sizes), max(sizes)))
    for at, size in enumerate(sizes):
        shares[at, :size] = (means[0][at] - means[1][at]) / size / len(sizes)
    found = paired_test(*sides)
    assert (found.rows, found.first - found.second) == (sum(sizes), pytest.approx(shares.sum()))
    assert found.p == pytest.approx(enumerated_p(shares.sum(0) if parallel else shares.ravel()))


def test_the_paired_test_weighs_how_many_languages_a_row_is_won_in():
    languages = [f"l{at}" for at in range(10)]
    first = dict.fromkeys(languages, [1] * 8 + [0] * 8)
    second = dict.fromkeys(languages, [0] * 16) | {"l0": [0] * 8 + [1] * 8}
    found = paired_test(predicted(first, True), predicted(second, True))
    assert found.p == pytest.approx(enumerated_p(np.array([10.0] * 8 + [-1.0] * 8)))
    assert found.p < 0.01


def test_the_paired_test_of_many_languages_of_odd_sizes_agrees_with_the_normal_limit():
    sizes = range(100, 305)
    first = drawn(1, sizes, 0.607)
    second = drawn(2, sizes, 0.6)
    shares = np.concatenate([(first[one].astype(int) - second[one]) / len(first[one]) for one in first])
    expected = 2 * stats.norm.sf(abs(shares.sum()) / np.linalg.norm(shares))
    assert 0.001 < expected < 0.9
    assert paired_test(predicted(first), predicted(second)).p == pytest.approx(expected, rel=0.03)


def test_equal_methods_do_not_differ_and_unrelated_sets_are_not_paired():
    swahili = predicted({"sw": [1, 0, 1]})
    assert paired_test(swahili, swahili).p == 1
    assert paired_test(swahili, predicted({"sw-human": [1, 1, 1]}), across_languages=True) is None


def scipys_p(x, y, resamples=np.inf):
    method = stats.PermutationMethod(resamples, rng=np.random.default_rng(1))
    return stats.pearsonr(x, y, method=method).pvalue


@pytest.mark.parametrize("count, seed", [(3, 0), (5, 1), (5, 2), (7, 3), (8, 4), (12, 5), (30, 6)])
def test_correlations_have_scipys_coefficients_and_permutation_p(count, seed):
    random = np.random.default_rng(seed)
    x = random.integers(0, 6, count)  # with ties
    y = x + random.normal(0, 5, count) ** 2 / 5
    table = pl.DataFrame({"x": x, "y": y})
    found = correlations(table, "x", "y")
    assert found.spearman == pytest.approx(stats.spearmanr(x, y).statistic)
    assert found.pearson == pytest.approx(stats.pearsonr(x, y).statistic)
    resamples, tolerance = (np.inf, 1e-9) if count <= 8 else (50_000, 0.015)
    assert found.pearson_p == pytest.approx(scipys_p(x, y, resamples), abs=tolerance)
    ranks = stats.rankdata(x), stats.rankdata(y)
    assert found.spearman_p == pytest.approx(scipys_p(*ranks, resamples), abs=tolerance)
    assert vars(correlations(table.reverse(), "x", "y")) == pytest.approx(vars(found))


def test_correlations_need_something_to_correlate():
    table = pl.DataFrame({"x": [1, 2, 3, 4, 5, None], "y": [1, 4, 9, 16, 100, 5], "flat": [0.3, 0.1 + 0.2] * 3})
    found = correlations(table, "x", "y")
    assert (found.points, found.spearman_p) == (5, pytest.approx(2 / 120))
    assert correlations(table, "x", "flat") is None
