"""The report's intervals, paired tests and correlations, against scipy and against counting."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

from parc.analysis.metrics import PREDICTIONS
from parc.analysis.similarity import similarities
from parc.analysis.statistics import correlations, mean_accuracy, paired_test
from parc.report.page import answers, sections
from parc.report.results import Results


def predicted(outcomes, parallel=False, **cell):
    """Predictions that are right where `outcomes`, a list for each language, has a true value."""
    cell = {"task": "t", "method": "vote", "label": "a", "confidence": 1.0} | cell
    rows = [
        cell
        | {"language": language, "id_space": "shared" if parallel else language}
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


def tables(predictions, similarity=None, encoders=None):
    found = sections(Results(predictions), None, similarity, encoders)
    return {part.name: part.rows for section in found for part in section.parts if hasattr(part, "rows")}


def test_translations_are_one_observation_and_unrelated_rows_are_two():
    outcomes = dict.fromkeys(["sw", "te"], [1] * 13 + [0] * 7)
    assert interval(predicted(outcomes, parallel=True)) == wilson(13, 20)
    assert interval(predicted(outcomes)) == wilson(26, 40)
    perfect = dict.fromkeys(["sw", "te"], [1] * 20)
    assert interval(predicted(perfect, parallel=True)) == wilson(20, 20)
    assert interval(predicted(perfect)) == wilson(40, 40)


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


def test_seeds_add_no_rows_to_any_table():
    def run(seed):
        scored = {"sw": [1, 1, 0, 1, 1, 1], "sw-human": [1, 0, 0, 0, 1, 0]}
        return [
            predicted(scored, True, method="random", source="en", seed=seed),
            predicted({"te": [1, 0, 0]}, method="random", source="en", seed=seed, label=None),
        ]

    def figures(seeds):
        other = [predicted({"sw": [0] * 6, "sw-human": [0] * 6}, True), predicted({"te": [0] * 3}, label=None)]
        predictions = pl.concat([*other, *(table for seed in seeds for table in run(seed))])
        found = tables(predictions)
        found.pop("t-seeds", None)
        shown = {name: [list(map(str, row)) for row in rows] for name, rows in found.items()}
        return shown, answers(Results(predictions))[0]["n"]

    one = figures([0])
    assert {"t-means", "t-paired", "predicted", "inputs"} <= one[0].keys()
    assert figures([0, 1, 2]) == one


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
    assert found["spearman"] == pytest.approx(stats.spearmanr(x, y).statistic)
    assert found["pearson"] == pytest.approx(stats.pearsonr(x, y).statistic)
    resamples, tolerance = (np.inf, 1e-9) if count <= 8 else (50_000, 0.015)
    assert found["pearson_p"] == pytest.approx(scipys_p(x, y, resamples), abs=tolerance)
    ranks = stats.rankdata(x), stats.rankdata(y)
    assert found["spearman_p"] == pytest.approx(scipys_p(*ranks, resamples), abs=tolerance)
    assert correlations(table.reverse(), "x", "y") == pytest.approx(found)


def test_correlations_need_something_to_correlate():
    table = pl.DataFrame({"x": [1, 2, 3, 4, 5, None], "y": [1, 4, 9, 16, 100, 5], "flat": [0.3, 0.1 + 0.2] * 3})
    found = correlations(table, "x", "y")
    assert (found["n"], found["spearman_p"]) == (5, pytest.approx(2 / 120))
    assert correlations(table, "x", "flat") is None


RIGHT_OF_TEN = {"eng_Latn": 10, "de": 9, "af": 3, "sw": 5, "te": 4, "ur": 6}
OUTCOMES = {language: np.arange(10) < right for language, right in RIGHT_OF_TEN.items()}


def test_language_correlations_leave_out_a_language_against_itself():
    pairs = [("en", target) for target in OUTCOMES]
    rows = tables(predicted(OUTCOMES, source="en"), similarities(pairs))["correlations"]
    _, factor, count, _, _, pearson, p = rows[0]
    points = similarities(pairs[1:])["sim"].to_numpy(), list(RIGHT_OF_TEN.values())[1:]
    assert (factor, count) == ("similarity", 5)
    assert (pearson.value, p.value) == pytest.approx((stats.pearsonr(*points).statistic, scipys_p(*points)))


def test_encoder_correlations_leave_out_the_pool_that_was_learnt_from_and_the_one_that_was_compared():
    overlaps = [1.0, 0.6, 0.5, 0.2, 0.1, 0.3]
    measures = pl.DataFrame({"language": list(OUTCOMES), "value": overlaps}).with_columns(
        task=pl.lit("t"),
        model=pl.lit("mbert"),
        layer=pl.lit(None, pl.Int64),
        measure=pl.lit("type_overlap"),
        source=pl.lit("en"),
    )
    found = tables(predicted(OUTCOMES, method="finetune", model="mbert", source="de"), encoders=measures)
    _, count, _, _, pearson, p = found["t-mbert-1-correlations"][0]
    points = overlaps[2:], list(RIGHT_OF_TEN.values())[2:]
    assert count == 4
    assert (pearson.value, p.value) == pytest.approx((stats.pearsonr(*points).statistic, scipys_p(*points)))
