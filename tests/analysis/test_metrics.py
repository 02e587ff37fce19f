import numpy as np
import polars as pl
import pytest
from scipy import stats
from sklearn.metrics import accuracy_score, f1_score

from parc.analysis.metrics import PREDICTIONS, metrics


def predictions(seed):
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
    truth = table["label"].to_numpy()
    guess = table["prediction"].to_numpy()
    confidence = table["confidence"].to_numpy()
    interval = stats.binomtest(int((truth == guess).sum()), 60).proportion_ci(method="wilson")
    gaps = [abs(((truth == guess) - confidence)[(confidence * 10).astype(int) == band].sum()) for band in range(10)]
    assert (found["n"], found["empty"]) == (60, 2)
    measures = [found[name] for name in ("accuracy", "macro_f1", "ci_low", "ci_high", "calibration_error")]
    expected = [accuracy_score(truth, guess), f1_score(truth, guess, average="macro"), *interval, sum(gaps) / 60]
    assert measures == pytest.approx(expected, abs=1e-6)
