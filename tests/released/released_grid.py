"""The experiment that runs every method, and how its predictions are compared with the release's."""

import shutil
from pathlib import Path

import numpy as np
import polars as pl
import released_data as data
from project import Project

RECORDED = Path(__file__).with_name("recorded")
PREDICTIONS = RECORDED / "predictions.parquet"
BERT = "models/bert"
XLMR = "models/xlmr"
RETRIEVER = "models/retriever"
# What another CPU may move a probability by. An optimiser makes more of a rounding error than a forward pass does.
TOLERANCE = 2e-5
FITTED_TOLERANCE = 2e-4
FITTED = ("finetune", "feature-based", "probe", "auto")

SINGLE = {"labels": data.WORDS, "patterns": {"p0": data.PATTERN}, "test": {"sw": "test.csv"}}
PAIR = {"labels": data.PAIR_WORDS, "patterns": {"p0": data.PAIR_PATTERN}, "test": {"sw": "pair-test.csv"}}
TASKS = {
    "topics": {
        **SINGLE,
        "descriptions": data.DESCRIPTIONS,
        "pool": {"en": "pool.csv", "sw": "translated-pool.csv"},
        "parallel": True,
        "bitext": {"sw": "bitext.csv"},
        "dictionaries": {"sw": "dictionary.csv"},
    },
    "unrelated": {**SINGLE, "pool": {"en": "pool.csv", "sw": "unrelated-pool.csv"}},
    "pairs": {**PAIR, "pool": {"en": "pair-pool.csv"}, "bitext": "topics"},
    "few-pairs": {**PAIR, "pool": {"en": "small-pair-pool.csv"}},
}

RETRIEVING = ["vote", "parc-labeled", "parc-unlabeled", "conc-labeled", "conc-unlabeled", "neighbour-finetune"]
UNFITTED = {
    "methods": ["majority", "direct", "random", *RETRIEVING],
    "bor": ["sum", "vote"],
    "seeds": [0, 1],
}
TRAINING = {"freeze": 1, "epochs": 2, "batch": 8, "rate": 0.003}
GRIDS = [
    {**UNFITTED, "layout": ["plain", "authors"]},
    {**UNFITTED, "tasks": "pairs", "layout": "authors"},
    {"tasks": ["topics", "pairs"], "methods": ["vote", "parc-labeled"], "layout": "authors", "alignment": "procrustes"},
    {"tasks": "pairs", "methods": ["direct", "parc-labeled", "conc-unlabeled"], "models": XLMR},
    {"methods": ["vote", "parc-labeled"], "retrievers": "pooling"},
    {**TRAINING, "methods": ["direct", "parc-labeled", "parc-unlabeled"], "weights": "finetuned"},
    {**TRAINING, "methods": "finetune", "seeds": [0, 1]},
    {**TRAINING, "methods": ["finetune-projected", "finetune-self-trained", "finetune-switched"]},
    {**TRAINING, "tasks": "unrelated", "methods": "finetune-projected"},
    {**TRAINING, "tasks": "pairs", "methods": "finetune", "models": XLMR, "freeze": 0, "examples": 24},
    {"methods": ["feature-based", "probe", "auto", "auto-unlabeled"]},
    {"methods": "auto-unlabeled", "sources": []},
    {"tasks": "few-pairs", "methods": "probe"},
]


def every_method(folder):
    shutil.copytree(RECORDED / "models", folder / "models")
    project = Project(folder, BERT, RETRIEVER)
    data.write_files(folder)
    usual = {"tasks": "topics", "languages": ["sw"], "models": BERT, "retrievers": RETRIEVER, "k": [1, 3]}
    project.config |= {"tasks": TASKS, "experiments": {"mine": [usual | grid for grid in GRIDS]}}
    return project


def released_predictions():
    """Bar those of `auto` on pairs, whose recipe has changed. Its saved classifiers keep their answers."""
    return pl.read_parquet(PREDICTIONS).remove(pl.col("task").str.contains("pairs"), method="auto")


def cells_of(predictions, axes=None):
    """Each cell's rows, by its name."""
    axes = axes or axes_of(predictions)
    cells = {}
    for values, rows in predictions.group_by(axes, maintain_order=True):
        stated = [f"{axis}={value}" for axis, value in zip(axes, values, strict=True) if value is not None]
        cells[",".join(stated)] = rows
    return cells


def axes_of(predictions):
    return predictions.columns[: predictions.columns.index("id")]


def probabilities_of(rows):
    """[rows, the task's labels in order]. The other tasks' labels have empty columns."""
    columns = [name for name in sorted(rows.columns) if name.startswith("p_") and rows[name].count()]
    return rows.select(columns).to_numpy()


def assert_same_answers(name, recorded, predictions, probabilities):
    is_fitted = recorded["method"][0].startswith(FITTED) or recorded["weights"][0] == "finetuned"
    tolerance = FITTED_TOLERANCE if is_fitted else TOLERANCE
    np.testing.assert_allclose(probabilities, probabilities_of(recorded), rtol=0, atol=tolerance, err_msg=name)
    assert list(predictions) == recorded["prediction"].to_list(), name


def assert_same_predictions(recorded, predictions):
    expected = cells_of(recorded)
    found = cells_of(predictions, axes_of(recorded))
    assert sorted(found) == sorted(expected)
    facts = pl.col("id", "text", "text_b", "label", "copied", "shortened", "in_pool")
    for name, rows in found.items():
        assert_same_answers(name, expected[name], rows["prediction"], probabilities_of(rows))
        assert rows.select(facts).rows() == expected[name].select(facts).rows(), name
