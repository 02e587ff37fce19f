"""Only sets that are declared parallel share their ids."""

import pytest
from project import WORDS, spelt, write_csv
from scipy import stats

from parc.config.load import load_config
from parc.errors import ParcError
from parc.methods.finetune import fitting
from parc.workflow.planning.origins import Origins

CLASSES = list(WORDS)


def labelled(seed, each):
    texts, labels = spelt(seed, 2, each)
    return [(text, CLASSES[at]) for text, at in zip(texts, labels, strict=True)]


@pytest.mark.parametrize("parallel, right, observations", [(False, 14, 20), (True, 7, 10)])
def test_the_reports_interval_counts_translations_once(project, parallel, right, observations):
    for language in ("sw", "af"):
        write_csv(project.folder / f"{language}.csv", [(f"{language} {at}", CLASSES[at >= 7]) for at in range(10)])
    project.task["parallel"] = parallel
    project.grid |= {"languages": ["sw", "af"], "methods": ["majority"]}
    project.build("report.html")
    low, high = stats.binomtest(right, observations).proportion_ci(method="wilson")
    found = project.table("tables/tickets-means.tsv")["rows", "95% from", "to"].row(0)
    assert found == pytest.approx((20, 100 * low, 100 * high), abs=1e-3)
    assert project.predictions()["id"].to_list() == [str(number) for number in range(1, 11)] * 2


@pytest.mark.parametrize("method", ["finetune-projected", "finetune-self-trained"])
@pytest.mark.parametrize("parallel, silver_rows", [(False, 20), (True, 4)])
def test_silver_rows_are_dropped_only_with_a_row_that_they_translate(
    project, monkeypatch, method, parallel, silver_rows
):
    pool = labelled(0, 10)
    write_csv(project.folder / "pool.csv", pool)
    write_csv(project.folder / "sw.csv", pool[:2])  # so these are left out of the pool
    write_csv(project.folder / "silver.csv", labelled(1, 10))
    project.task["pool"]["sw"] = "silver.csv"
    project.task["parallel"] = parallel
    project.grid |= {"methods": [method], "examples": 4, "epochs": 1, "freeze": 1}
    datasets = []
    train = fitting.train
    monkeypatch.setattr(fitting, "train", lambda *given: datasets.append(given[3]) or train(*given))
    project.build()
    assert len(datasets[-1].inputs) - len(datasets[-1].held_out) == 4 + silver_rows


OWN = {"test": {"en": "en.csv", "sw": "sw.csv", "te": "te.csv"}}


@pytest.mark.parametrize(
    "task, split, shared, apart",
    [
        (OWN, "test", ["en", "de"], ["sw", "te"]),  # de has no file, so it is translated from English
        (OWN | {"parallel": True}, "test", ["en", "sw", "te", "de"], []),
        (OWN | {"references": {"swh_Latn": "human.csv"}}, "test", ["en", "sw", "sw-human"], ["te"]),
        ({"test": {"sw": "a", "te": "b"}, "references": {"sw": "c", "te": "d"}}, "test", ["sw", "sw-human"], ["te"]),
        ({"dataset": "ag_news"}, "test", ["en", "af", "sw"], ["ur", "jv", "my"]),
        ({"dataset": "ag_news", "parallel": True, "test": {"yo": "yo.csv"}}, "test", ["en", "af", "yo"], ["ur"]),
        ({"dataset": "ag_news", "test": {"en": "en.csv"}}, "test", ["af", "sw"], ["en"]),
        ({"dataset": "xnli"}, "test", ["en", "mn", "sw-human", "sw-machine", "ur-machine"], ["sw", "ur"]),
        ({"dataset": "amazon"}, "pool", ["en", "uz", "ceb"], ["de", "zh"]),
        ({"dataset": "sib200"}, "test", ["en", "sw", "ace_Arab"], []),
    ],
)
def test_which_sets_share_ids(task, split, shared, apart):
    config = load_config({"tasks": {"t": task}}, "test")
    sets = Origins(config, config.tasks["t"])
    assert len({sets.id_space(split, language) for language in shared}) == 1
    assert len({sets.id_space(split, language) for language in shared + apart}) == 1 + len(apart)


def test_references_are_refused_for_a_set_that_lost_its_ids(project):
    project.task |= {"dataset": "ag_news", "pool": {}, "test": {}, "references": {"ur": "sw.csv"}}
    with pytest.raises(ParcError, match="not those of its references"):
        project.build("results/validated/tickets/test-ur.json")
