"""Every method gives what release 0.1.0 gave, through the workflow and through `Classifier`."""

import pytest
import released_data as data
from released_grid import (
    RECORDED,
    assert_same_answers,
    assert_same_predictions,
    axes_of,
    cells_of,
    every_method,
    released_predictions,
)

from parc import Classifier

RELEASED = released_predictions()
CELLS = cells_of(RELEASED)
POOLS = {"topics": data.POOL, "unrelated": data.POOL, "pairs": data.PAIR_POOL, "few-pairs": data.SMALL_PAIR_POOL}
GIVEN_AS_DATA = ("task", "language", "source", "alignment", "silver")


def test_the_workflow_gives_the_released_predictions(tmp_path):
    project = every_method(tmp_path)
    project.build()
    assert_same_predictions(RELEASED, project.predictions())


@pytest.mark.parametrize("name", CELLS)
def test_the_classifier_gives_the_released_predictions(name, monkeypatch):
    monkeypatch.chdir(RECORDED)
    rows = CELLS[name]
    cell = rows.select(axes_of(rows)).row(0, named=True)
    classifier = fit(Classifier(**settings_of(cell), precision="fp32", cache=False), cell)
    texts = data.texts_of(data.PAIR_TEST if "pairs" in cell["task"] else data.TEST)
    assert_same_answers(name, rows, classifier.predict(texts), classifier.predict_proba(texts))


def settings_of(cell):
    settings = {axis: value for axis, value in cell.items() if value is not None and axis not in GIVEN_AS_DATA}
    if cell["pattern"] and "pairs" in cell["task"]:
        settings |= {"pattern": data.PAIR_PATTERN, "verbalizer": data.PAIR_WORDS}
    elif cell["pattern"]:
        settings |= {"pattern": data.PATTERN, "verbalizer": data.WORDS}
    if cell["method"] == "finetune-switched":
        settings["dictionary"] = data.DICTIONARY
    if cell["method"] == "auto-unlabeled":
        settings["labels"] = data.DESCRIPTIONS
    return settings


def fit(classifier, cell):
    pool = POOLS[cell["task"]]
    if cell["method"] == "auto-unlabeled":
        return classifier.fit(data.texts_of(pool) if cell["source"] else None)
    return classifier.fit(data.texts_of(pool), data.labels_of(pool), **target_data_of(cell))


def target_data_of(cell):
    if cell["alignment"] == "procrustes" and cell["task"] == "pairs":  # its bitext is the pools of `topics`
        return {"bitext": list(zip(data.TRANSLATED_POOL, data.texts_of(data.POOL), strict=True))}
    if cell["alignment"] == "procrustes":
        return {"bitext": data.BITEXT}
    if cell["method"] == "finetune-switched":
        return {}
    if cell["silver"] and cell["task"] == "unrelated":
        return {"silver": (data.texts_of(data.UNRELATED_POOL), data.labels_of(data.UNRELATED_POOL)), "parallel": False}
    if cell["silver"]:
        return {"silver": (data.TRANSLATED_POOL, None), "parallel": True}
    return {}
