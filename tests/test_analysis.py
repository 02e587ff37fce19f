import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.metrics import accuracy_score, f1_score

from parc.analysis.metrics import PREDICTIONS, metrics
from parc.analysis.similarity import similarities


def predictions(
    seed,
):
    count = 60
    random = np.random.default_rng(seed)
    columns = {
        "id": list(map(str, range(count))),
        "label": np.random.default_rng(0).choice(list("abc"), count),
        "prediction": random.choice(list("abd"), count),
        "confidence": random.random(count).astype(np.float32),
    }
    table = pl.DataFrame(columns).with_columns(task=pl.lit("t"), language=pl.lit("sw"))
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


def test_similarity_to_english_is_the_known_one():
    expected = {"af": 53.4, "ur": 48.8, "sw": 46.6, "te": 33.7, "ta": 34.2, "mn": 45.4, "uz": 42.6, "my": 47.0}
    expected |= {"jv": 28.0, "tl": 36.4}
    found = similarities([(source, target) for source in ("en", "de", "zh", "hi", "ceb") for target in expected])
    assert dict(found.filter(source="en")["target", "sim"].rows()) == pytest.approx(expected, abs=0.051)


def test_a_language_paired_with_itself_leaves_the_scale_alone():
    pairs = [("en", target) for target in ("af", "sw", "te")]
    found = similarities([("en", "eng_Latn"), *pairs])
    assert found["sim"].to_list() == pytest.approx([100, *similarities(pairs)["sim"]])
    assert similarities([("en", "en")])["sim"].to_list() == [100]
