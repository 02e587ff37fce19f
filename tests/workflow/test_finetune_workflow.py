"""Fine-tuning in the workflow."""

import json

import numpy as np
from project import WORDS, spelt, write_csv

from parc.storage.arrays import read_arrays

CLASSES = list(WORDS)


def test_the_workflow_trains_once_for_all_languages_and_reports_seeds(project):
    texts, labels = spelt(0, 2, 10)
    write_csv(project.folder / "pool.csv", [(text, CLASSES[at]) for text, at in zip(texts, labels, strict=True)])
    write_csv(project.folder / "en.csv", [(text, "billing") for text in spelt(1, 2, 3)[0]])
    write_csv(project.folder / "silver.csv", [(text[::-1],) for text in texts], ["text"])
    (project.folder / "words.txt").write_text("the ya\nThe\twa\n")
    project.task["test"]["en"], project.task["pool"]["sw"] = "en.csv", "silver.csv"
    project.task |= {"parallel": True, "dictionaries": {"sw": "words.txt"}}
    seeds = project.grid | {
        "languages": ["en", "sw"],
        "methods": ["finetune"],
        "freeze": 1,
        "seeds": [0, 1],
        "rate": 0.01,
    }
    others = seeds | {"seeds": 0, "methods": ["finetune-self-trained", "finetune-switched"]}
    tuned = others | {"methods": ["parc-labeled"], "weights": ["pretrained", "finetuned"], "languages": "sw"}
    project.config["experiments"]["mine"] = [seeds, others, tuned]
    run = project.run(target="report.html")
    assert (run.jobs["fit"], run.jobs["label"], run.computed("checkpoints")) == (5, 1, 5)
    metrics = project.table()
    assert metrics["method", "silver"].unique().drop_nulls().height == 2
    prompted = project.predictions().filter(method="parc-labeled").partition_by("weights")
    assert (prompted[0]["confidence"] != prompted[1]["confidence"]).all()
    line, own = project.table("tables/tickets-seeds.tsv").row(0), metrics.filter(method="finetune")
    expected = [
        figure for one in ("en", "sw") for figure in own.filter(language=one)["accuracy"].describe()["value"][2:4]
    ]
    np.testing.assert_allclose(line[2:6], 100 * np.array(expected), atol=0.01)
    (checkpoint,) = project.folder.glob("results/fits/tickets/pattern/*.safetensors")
    assert json.loads(read_arrays(checkpoint)["base"].tobytes())[0] == project.grid["models"][0]

    project.config["experiments"]["mine"] = seeds | {"languages": ["af", "sw"]}
    assert project.run().computed("checkpoints") == 0
