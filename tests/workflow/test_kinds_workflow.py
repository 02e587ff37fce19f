"""A task's `kind` and `other`, and the axes that help `auto`, through the workflow."""

import json

import numpy as np
import polars as pl
import pytest
from in_process import plan_all
from label_sets_data import TASK, joined, spelt_sets
from project import write_csv
from servers import backwards, serving
from sklearn.metrics import f1_score

from parc.analysis.metrics import CELL
from parc.errors import ParcError
from parc.methods import core

TEXTS, TRUTH = spelt_sets(0, 40)
QUERIES, GOLD = spelt_sets(1, 30)
RELEASED_METRICS = "n accuracy macro_f1 ci_low ci_high calibration_error copied empty shortened in_pool unknown_rate"


@pytest.fixture
def multi(project):
    """The pool has joined cells, with a name for none, and the test set has a column for each label."""
    write_csv(project.folder / "pool.csv", list(zip(TEXTS, [cell or "Nothing" for cell in joined(TRUTH)], strict=True)))
    flags = [(text, *map(int, row)) for text, row in zip(QUERIES, GOLD, strict=True)]
    write_csv(project.folder / "sw.csv", flags, ["text", *TASK.classes])
    project.task.clear()
    project.task |= {"kind": "multi-label", "other": "nothing", "pool": {"en": "pool.csv"}, "test": {"sw": "sw.csv"}}
    return project


@pytest.fixture
def fitted(monkeypatch):
    """The data that each method was fitted on."""
    seen = []
    fit = core._fitted

    def watched(method, task, data, params, engine):
        seen.append((method.name, task, data))
        return fit(method, task, data, params, engine)

    monkeypatch.setattr(core, "_fitted", watched)
    return seen


def test_a_multi_label_grid_scores_as_scikit_learn_does_and_exports_its_model(multi):
    multi.grid |= {"methods": ["majority", "vote", "probe", "finetune"], "freeze": 1, "epochs": 1}
    multi.build("report.html")
    metrics = multi.table()
    assert metrics["method"].to_list() == multi.grid["methods"]
    for cell in metrics.to_dicts():
        rows = multi.predictions().filter(method=cell["method"])
        assert rows["label"].to_list() == joined(GOLD)
        guess = np.array([[label in prediction for label in TASK.classes] for prediction in rows["prediction"]])
        for average in ("macro", "micro"):
            name = f"{average}_f1"
            assert cell[name] == pytest.approx(f1_score(GOLD, guess, average=average, zero_division=0), abs=1e-6)
            assert cell[f"yes_to_all_{name}"] == pytest.approx(f1_score(GOLD, GOLD | True, average=average), abs=1e-6)
            assert cell[f"{name}_low"] <= cell[name] <= cell[f"{name}_high"]
    assert "% <span>macro F1</span>" in multi.path("report.html").read_text()

    (checkpoint,) = multi.folder.glob("results/fits/mine/tickets/finetune/*.safetensors")
    multi.build(folder := f"results/models/mine/tickets/finetune/{checkpoint.stem}")
    assert list(json.loads((multi.folder / folder / "config.json").read_text())["label2id"]) == TASK.classes


def test_a_sample_that_is_translated_and_validated_keeps_its_rows_with_no_label(multi):
    multi.task["test"] = {"en": "sw.csv"}
    multi.grid |= {"methods": ["vote"], "languages": ["af"], "sample": 20, "validation": True}
    with serving(backwards) as server:
        multi.config["translator"] = {"service": "google", "url": server.url, "requests_per_second": 10_000}
        multi.build("report.html")
    rows = multi.predictions()
    assert rows["label"].to_list() == [joined(GOLD)[int(number) - 1] for number in rows["id"]]
    assert "" in rows["label"] and multi.table()["n"].to_list() == [20]
    assert multi.table("validation.tsv")["rows"].to_list() == [30]


def test_what_does_not_fit_the_kind_is_refused_before_any_job(multi):
    with pytest.raises(ParcError, match="tasks.tickets: The method parc-labeled cannot do a multi-label task"):
        multi.build()
    multi.task["labels"] = ["a;b", "c"]
    with pytest.raises(ParcError, match="tasks.tickets: The label 'a;b' has a ';'"):
        multi.build()
    del multi.task["labels"], multi.task["kind"]
    with pytest.raises(ParcError, match=r"pool\.csv, line \d+: .*`kind: multi-label`"):
        multi.build()
    assert not (multi.folder / "results/rows").exists()


def test_a_classifications_results_have_the_columns_that_they_had(project):
    project.grid["methods"] = ["vote", "auto"]
    project.build()
    assert project.table().columns == [*CELL, *RELEASED_METRICS.split()]


def test_other_is_a_class_that_the_pool_need_not_have(project, fitted):
    write_csv(project.folder / "sw.csv", [("bili ni kubwa", "billing"), ("habari", "Misc")])
    project.task["other"] = "misc"
    project.grid["methods"] = ["auto", "auto-unlabeled"]
    project.build("report.html")
    assert [(task.classes, data.other) for _, task, data in fitted] == [(["billing", "misc", "outage"], "misc")] * 2
    assert fitted[1][2].descriptions == {"billing": "billing", "outage": "outage"}
    assert project.predictions()["label"].to_list() == ["billing", "misc"] * 2
    project.grid["methods"] = ["vote"]
    with pytest.raises(ParcError, match="tasks.tickets: The method vote cannot tell that a row fits no label"):
        project.build()


def test_auto_gets_the_descriptions_only_with_codebook_also_when_it_adapts(project, fitted):
    descriptions = {"billing": "Money and invoices", "outage": "The network is down"}
    write_csv(project.folder / "checked.csv", [("pesa", "billing"), ("simu", "outage")])
    project.task |= {"descriptions": descriptions, "pool": {"en": "pool.csv", "sw": "checked.csv"}}
    project.grid |= {"methods": ["auto"], "codebook": [False, True], "shots": [0, 2]}
    project.build("report.html")
    seen = [(bool(data.descriptions), len(data.checked)) for _, _, data in fitted]
    assert sorted(seen) == [(False, 0), (False, 2), (True, 0), (True, 2)]
    assert all(data.descriptions in ({}, descriptions) for _, _, data in fitted)
    assert project.table()["codebook"].fill_null(False).sum() == 2
    assert "auto, with the codebook" in project.table("tables/tickets-languages.tsv")["method"]


@pytest.mark.parametrize(
    "settings, unused",
    [
        ({"methods": "probe", "adapt": ["none", "bitext"], "pairs": 50, "shots": 30}, ["adapt", "pairs", "shots"]),
        ({"methods": "auto", "adapt": "dictionary", "pairs": 50}, ["pairs"]),
        ({"methods": "probe", "adapt": "none", "shots": 0}, []),
        ({"methods": ["probe", "auto"], "adapt": "bitext", "pairs": 50, "shots": 30}, []),
    ],
)
def test_help_that_no_method_takes_gets_a_notice(tmp_path, monkeypatch, capsys, settings, unused):
    monkeypatch.chdir(tmp_path)
    grid = {"tasks": "sib200", "languages": "sw"} | settings
    plan_all({"experiments": {"mine": grid}}, "results/experiments/mine/metrics.tsv")
    notices = [line for line in capsys.readouterr().err.splitlines() if "changes nothing" in line]
    assert [line.split("`")[1] for line in notices] == unused


def test_the_shipped_multi_label_experiment_can_be_planned(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    *_, (file, _) = plan_all({}, "results/experiments/multi-label/metrics.tsv")
    cells = pl.DataFrame(file.stamp.settings.cells)
    assert set(cells["method"]) == {"auto", "auto-unlabeled", "probe", "vote"}
    assert set(cells["language"]) == {"ig", "jv", "mr", "rw", "sw"}
    assert file.stamp.settings.tasks["brighter"].kind == "multi-label"
