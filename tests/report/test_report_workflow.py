"""The report, as the workflow builds it."""

import html
import json
import re
import shutil
from pathlib import Path

import pytest
import yaml
from project import POOL, write_csv

LABEL = "/r/outage"
TEXT = "see /etc/hosts or C:\\Users\\me"


def test_a_report_holds_no_absolute_path_tells_models_apart_and_goes_into_snakemakes(project, tmp_path_factory, bert):
    private = tmp_path_factory.mktemp("secret") / "my private files"
    models = [str(shutil.copytree(bert, private / run / "best")) for run in ("first", "second")]
    pool = write_csv(private / "data" / "pool.csv", [(text, label.replace("outage", LABEL)) for text, label in POOL])
    test = write_csv(private / "data" / "te.csv", [(TEXT, LABEL), (None, LABEL), ("తెలుగు " * 30, "billing")])
    project.task |= {"labels": {"billing": "Money", LABEL: "Network"}, "patterns": {"p0": "/a/b/ {text} {mask}"}}
    project.task |= {"pool": {"en": str(pool)}, "test": {"te": str(test)}}
    project.grid |= {"languages": ["te"], "models": models, "encoders": True, "similarity": True}
    project.run(target="report.html")

    files = [project.path("report.html"), *project.path("tables").iterdir(), *project.path("figures").iterdir()]
    for file in files:
        for folder in ("private", "secret", str(tmp_path_factory.getbasetemp())):
            assert folder not in file.name + file.read_text(), file.name
    page = project.path("report.html").read_text()
    assert "<li>te.csv: 1 of 3 rows have no text" in page
    assert "unknown to first/best" in page and "unknown to second/best" in page
    assert "tickets, second/best: subwords" in page and "Language similarity" in page
    accuracies = project.table("tables/tickets-languages.tsv")["te"].to_list()
    assert accuracies == pytest.approx((100 * project.table()["accuracy"]).to_list(), abs=1e-3)
    assert project.table("tables/inputs.tsv")["model"].to_list() == ["first/best", "second/best"]
    config = html.unescape(re.search("<pre>(.*)</pre>", page, re.S)[1])
    assert LABEL in config and "/a/b/ {text} {mask}" in config
    data = json.loads(re.search('id="data" type="application/json">(.*?)</script>', page, re.S)[1])
    (case,) = [one for one in data["cases"] if one["texts"] == [TEXT]]
    assert case["label"] == LABEL
    assert len({series["prompt"] for series in data["series"]}) == 2
    assert all(case["neighbours"][series["ranking"]] for series in data["series"])

    assert re.search(r"pool\.csv \(digest \w+\), te\.csv \(digest", page)

    project.run("--report", "snakemake.html", target="report.html")
    assert "metrics.tsv" in (project.folder / "snakemake.html").read_text()


def test_the_config_shows_the_models_that_it_defines_and_uses(project, tmp_path_factory, bert):
    private = tmp_path_factory.mktemp("secret")
    base = shutil.copytree(bert, private / "start")
    text = write_csv(private / "news.csv", [(text,) for text, _ in POOL], ["text"])
    training = {"objective": "masked-lm", "epochs": 1}
    project.config["models"] = {
        "first": {"base": str(base), "text": str(text), **training},
        "second": {"base": "first", "text": {"task": "tickets", "languages": "en"}, **training},
        "unused": {"base": "first", "text": str(text), **training},
    }
    project.grid |= {"methods": ["direct"], "models": ["second"]}
    project.build("report.html")
    page = project.path("report.html").read_text()
    models = yaml.safe_load(html.unescape(re.search("<pre>(.*)</pre>", page, re.S)[1]))["models"]
    assert {name: (model["base"], model["text"]) for name, model in models.items()} == {
        "first": ("start", [{"path": "news.csv"}]),
        "second": ("first", [{"task": "tickets", "languages": ["en"]}]),
    }
    assert "news.csv (digest" in page and "secret" not in page


def test_each_method_shows_its_own_models_and_neighbours(project, bert, retriever):
    project.grid |= {"methods": ["majority", "vote", "probe", "parc-unlabeled"], "k": [1]}
    project.build("report.html")
    model, encoder = Path(bert).name, Path(retriever).name
    assert project.table("tables/methods.tsv")["models"].to_list() == ["none", encoder, encoder, f"{model}, {encoder}"]
    page = project.path("report.html").read_text()
    data = json.loads(re.search('id="data" type="application/json">(.*?)</script>', page, re.S)[1])
    _, vote, probe, unlabeled = data["series"]
    assert probe["seesLabels"] and not unlabeled["seesLabels"]
    for case in data["cases"]:  # one encoder finds the same row for both
        assert case["neighbours"][probe["ranking"]] == case["neighbours"][vote["ranking"]]


def test_an_experiment_that_only_validates_has_a_report(project):
    project.grid |= {"methods": [], "validation": True}
    project.build("report.html")
    assert "Damaged" in project.path("report.html").read_text() and project.table().is_empty()
