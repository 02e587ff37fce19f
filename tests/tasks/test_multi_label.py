"""The multi-label kind, against scikit-learn."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from label_sets_data import TASK, joined, noisy, predicted_sets
from scipy.special import expit
from sklearn.metrics import accuracy_score, f1_score, precision_recall_fscore_support

from parc.errors import ParcError
from parc.tasks.base import Scores
from parc.tasks.kinds import task_of
from parc.tasks.multi_label import MultiLabel

ALL_SETS = np.array(list(product([False, True], repeat=3)))


def test_labels_are_joined_in_the_order_of_the_classes():
    task = MultiLabel(["z", "a", "a b"])
    cells = joined(ALL_SETS, task.classes)
    assert task.join(ALL_SETS).to_list() == cells and {"", "z;a;a b"} <= set(cells)
    np.testing.assert_array_equal(task.indicators(pl.DataFrame({"label": cells})), ALL_SETS)
    assert task.indicators(pl.DataFrame(schema={"label": pl.String})).shape == (0, 3)
    assert task.decode(Scores(np.empty((0, 3)))).schema["prediction"] == pl.String


def test_confidence_is_the_chance_of_the_whole_set():
    logits = np.array([[2.0, -1, 0.1], [-3, -800, -0.2], [900, 1, 1]])
    probabilities = TASK.probabilities(logits)
    np.testing.assert_allclose(probabilities, expit(logits))
    found = TASK.decode(Scores(probabilities))
    assert found["prediction"].to_list() == ["billing;staff", "", "billing;outage;staff"]
    chances = np.array([[np.where(one, row, 1 - row).prod() for one in ALL_SETS] for row in probabilities])
    np.testing.assert_allclose(found["confidence"], chances.max(1), atol=1e-6)
    chosen = TASK.decode(Scores(probabilities, choices=ALL_SETS[[1, 1, 1]]))
    assert chosen["prediction"].to_list() == ["staff"] * 3
    np.testing.assert_allclose(chosen["confidence"], chances[:, 1], atol=1e-6)


@pytest.mark.parametrize("rates", [(0.5, 0.3, 0.1), (0.4, 0.4, 0), (0, 0, 0)])
@pytest.mark.parametrize("flipped", [0, 0.2])
def test_metrics_match_scikit_learn_when_counts_are_added(rates, flipped):
    truth = np.random.default_rng(0).random((80, 3)) < rates
    guess = noisy(truth, flipped, seed=1)
    table = predicted_sets(truth, guess)
    unscored = [table.head(3).with_columns(pl.lit(None, pl.String).alias(name)) for name in ("label", "prediction")]
    counts = pl.concat(TASK.counts(part, ["task"]) for part in [table[:30], table[30:], *unscored])
    (found,) = TASK.metrics(counts, ["task"]).to_dicts()
    assert (found["n"], found["accuracy"]) == (80, pytest.approx(accuracy_score(truth, guess)))
    for average in ("macro", "micro"):
        assert found[f"{average}_f1"] == pytest.approx(f1_score(truth, guess, average=average, zero_division=0))
        yes_to_all = f1_score(truth, np.ones_like(truth), average=average, zero_division=0)
        assert found[f"yes_to_all_{average}_f1"] == pytest.approx(yes_to_all)
    by_label = TASK.by_label(counts, ["task"])
    assert by_label["label"].to_list() == TASK.classes
    expected = precision_recall_fscore_support(truth, guess, zero_division=0)
    np.testing.assert_allclose(by_label["precision", "recall", "f1", "true"].to_numpy().T, expected)


def test_kinds_go_by_their_names():
    assert task_of("multi-label", TASK.classes) == TASK != task_of("classification", TASK.classes)
    assert task_of("classification", ["a;b", "c"]).kind == "classification"
    with pytest.raises(ParcError, match="'a;b' has a ';'"):
        task_of("multi-label", ["a;b", "c"])
    with pytest.raises(ParcError, match="classification, multi-label"):
        task_of("regression", ["a", "b"])
