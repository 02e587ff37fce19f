"""The report of a multi-label task."""

import numpy as np
import polars as pl
import pytest
from label_sets_data import TASK, noisy, predicted_sets
from sklearn.metrics import accuracy_score, f1_score
from small_experiment import predicted, report_of, tables_of

from parc.analysis.similarity import similarities
from parc.tasks.settings import TaskSettings
from parc.workflow.stages.validation_table import COLUMNS

TASKS = {"t": TaskSettings("multi-label", TASK.classes, pair=False)}
TRUTH = np.random.default_rng(0).random((100, 3)) < 0.15
GUESS = noisy(TRUTH, 0.25, 1)
NOTHING = np.zeros_like(TRUTH)


def percent(guess, average="macro"):
    return pytest.approx(100 * f1_score(TRUTH, guess, average=average, zero_division=0))


def values(row):
    return [getattr(entry, "value", entry) for entry in row]


def test_methods_are_ranked_by_macro_f1_beside_a_task_that_goes_by_accuracy(tmp_path):
    assert accuracy_score(TRUTH, NOTHING) > accuracy_score(TRUTH, GUESS)
    tables = [predicted_sets(TRUTH, NOTHING, method="majority"), predicted_sets(TRUTH, GUESS)]
    tables.append(predicted({"sw": [1, 1, 1, 0]}, task="one", method="probe"))
    report = report_of(tmp_path, pl.concat(tables), tasks=TASKS)
    found = tables_of(report)
    everything = np.ones_like(TRUTH)
    assert [(card.best["name"], 100 * card.best["score"]) for card in report.cards] == [
        ("probe", percent(GUESS)),
        ("probe", 75),
    ]
    assert list(map(values, found["t-languages"].rows)) == [
        ["majority", 0, 0],
        ["probe", percent(GUESS), percent(GUESS)],
        ["yes to all", percent(everything), percent(everything)],
    ]
    _, rows, score, low, high, micro, exact, _ = values(found["t-means"].rows[1])
    assert (rows, micro, exact) == (100, percent(GUESS, "micro"), pytest.approx(100 * accuracy_score(TRUTH, GUESS)))
    assert low < score < high
    assert values(found["t-paired"].rows[0])[:4] == ["probe", "majority", 100, percent(GUESS)]
    assert [values(row)[-2] for row in found["t-labels"].rows[:3]] == percent(GUESS, None)
    assert found["overview"].header[1:] == ["t, macro F1", "one, accuracy"]
    assert values(found["overview"].rows[1]) == ["probe", percent(GUESS), 75]

    report.write(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert page.count("has the highest macro F1") == page.count("is the only setting") == 1
    assert {path.stem for path in tmp_path.glob("figures/*")} == {
        "t-heat-map",
        "t-label-f1",
        "one-heat-map",
        "one-confusion",
    }
    assert "(none)" in {case["label"] for case in report.cases["cases"]}


def test_every_comparison_is_of_macro_f1(tmp_path):
    languages = ["sw", "sw-human", "af", "te"]
    tables = [
        predicted_sets(TRUTH, noisy(TRUTH, flipped + at / 50, seed), language, True, source="en", seed=seed, **cell)
        for at, language in enumerate(languages)
        for seed in (1, 2)
        for flipped, cell in [(0.25, {"shots": 0, "k": 1}), (0.1, {"shots": 30, "k": 1}), (0.2, {"shots": 0, "k": 3})]
    ]
    similarity = similarities([("en", language) for language in ("sw", "af", "te")])
    validation = pl.DataFrame(schema=COLUMNS)
    report = report_of(tmp_path, pl.concat(tables), tasks=TASKS, similarity=similarity, validation=validation)
    found = tables_of(report)
    expected = 100 * np.mean([f1_score(TRUTH, noisy(TRUTH, 0.25, seed), average="macro") for seed in (1, 2)])
    assert values(found["t-adaptation-languages"].rows[0])[1:3] == ["sw", pytest.approx(expected)]
    assert values(found["machine-against-human"].rows[0])[4] == pytest.approx(expected)
    assert values(found["t-seeds"].rows[0])[4] == pytest.approx(values(found["t-languages"].rows[0])[-1])
    report.write(tmp_path / "report.html")
    assert {"t-k", "t-shots", "correlations"} <= {path.stem for path in tmp_path.glob("figures/*")}
    for path in [tmp_path / "report.html", *tmp_path.glob("figures/*")]:
        assert "ccura" not in path.read_text(), path.name


def test_a_test_set_with_no_labels_gets_a_count_of_each(tmp_path):
    report = report_of(tmp_path, predicted_sets(TRUTH, GUESS).with_columns(label=pl.lit(None, pl.String)), tasks=TASKS)
    counts = {label: rows for *_, label, rows in tables_of(report)["predicted"].rows}
    assert counts == {"(none)": (~GUESS.any(1)).sum(), **dict(zip(TASK.classes, GUESS.sum(0), strict=True))}
