import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.metrics import accuracy_score, f1_score

from parc.analysis.metrics import PREDICTIONS, metrics
from parc.analysis.similarity import similarities
from parc.analysis.statistics import correlations, mean_accuracy, paired_test


def predictions(seed, count=60, language="sw"):
    random = np.random.default_rng(seed)
    columns = {
        "id": list(map(str, range(count))),
        "label": np.random.default_rng(0).choice(list("abc"), count),
        "prediction": random.choice(list("abd"), count),
        "confidence": random.random(count).astype(np.float32),
    }
    table = pl.DataFrame(columns).with_columns(task=pl.lit("t"), language=pl.lit(language))
    return pl.concat([pl.DataFrame(schema=PREDICTIONS), table], how="diagonal")


@pytest.mark.parametrize("seed", range(1, 6))
def test_metrics_match_scikit_learn_and_scipy(seed):
    table = predictions(seed)
    unanswered = table.head(2).with_columns(prediction=pl.lit(None, pl.String))
    (found,) = metrics(pl.concat([table, unanswered])).to_dicts()
    truth, guess, confidence = (table[name].to_numpy() for name in ("label", "prediction", "confidence"))
    interval = stats.binomtest(int((truth == guess).sum()), 60).proportion_ci(method="wilson")
    gaps = [abs(((truth == guess) - confidence)[(confidence * 10).astype(int) == band].sum()) for band in range(10)]
    assert (found["n"], found["empty"]) == (60, 2)
    assert [
        found[name] for name in ("accuracy", "macro_f1", "ci_low", "ci_high", "calibration_error")
    ] == pytest.approx(
        [accuracy_score(truth, guess), f1_score(truth, guess, average="macro"), *interval, sum(gaps) / 60], abs=1e-6
    )


def test_a_mean_weighs_languages_equally_and_parallel_rows_once():
    one, other = predictions(1), predictions(2, 20, "te")
    mean = mean_accuracy(pl.concat([one, other]), ["task"])
    assert mean["accuracy"][0] == pytest.approx(metrics(pl.concat([one, other]))["accuracy"].mean())
    twice = mean_accuracy(pl.concat([one, one.with_columns(language=pl.lit("te"))]), ["task"])
    assert twice["ci_low", "ci_high"].row(0) == pytest.approx(metrics(one)["ci_low", "ci_high"].row(0))


def test_the_paired_test_is_mcnemars():
    first, second = predictions(1), predictions(2)
    right = [(one["label"] == one["prediction"]).to_numpy() for one in (first, second)]
    wins, losses = (right[0] & ~right[1]).sum(), (right[1] & ~right[0]).sum()
    expected = min(1, 2 * stats.binom.cdf(min(wins, losses), wins + losses, 0.5))
    assert paired_test(first, second.reverse(), ["id"])["p"] == pytest.approx(expected)


def test_correlations_need_something_to_correlate():
    table = pl.DataFrame({"x": [1, 2, 3, 4, None], "y": [1, 4, 9, 100, 5], "flat": [1] * 5})
    found = correlations(table, "x", "y")
    assert (found["n"], found["spearman"]) == (4, pytest.approx(1))
    assert found["pearson"] == pytest.approx(np.corrcoef([1, 2, 3, 4], [1, 4, 9, 100])[0, 1])
    assert correlations(table, "x", "flat") is None


def test_similarity_to_english_is_the_known_one():
    expected = {"af": 53.4, "ur": 48.8, "sw": 46.6, "te": 33.7, "ta": 34.2, "mn": 45.4, "uz": 42.6, "my": 47.0}
    expected |= {"jv": 28.0, "tl": 36.4}
    found = similarities([(source, target) for source in ("en", "de", "zh", "hi", "ceb") for target in expected])
    assert dict(found.filter(source="en")["target", "sim"].rows()) == pytest.approx(expected, abs=0.051)
