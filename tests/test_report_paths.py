"""A report is sent to others, so it holds none of the sender's folders."""

import html
import json
import re
import shutil

import pytest
from project import POOL, write_csv

from parc.report.paths import short_names, without_paths

LABEL = "/r/outage"
TEXT = "see /etc/hosts or C:\\Users\\me"


def test_a_report_holds_no_absolute_path_and_tells_models_apart(project, tmp_path_factory, bert):
    private = tmp_path_factory.mktemp("secret") / "my private files"
    models = [str(shutil.copytree(bert, private / run / "best")) for run in ("first", "second")]
    pool = write_csv(private / "data" / "pool.csv", [(text, label.replace("outage", LABEL)) for text, label in POOL])
    test = write_csv(private / "data" / "te.csv", [(TEXT, LABEL), (None, LABEL), ("తెలుగు " * 30, "billing")])
    project.task |= {"labels": {"billing": "Money", LABEL: "Network"}, "patterns": {"p0": "/a/b/ {text} {mask}"}}
    project.task |= {"pool": {"en": str(pool)}, "test": {"te": str(test)}}
    project.grid |= {"languages": ["te"], "models": models, "encoders": True}
    project.run(target="report.html")

    files = [project.path("report.html"), *project.path("tables").iterdir(), *project.path("figures").iterdir()]
    for file in files:
        for folder in ("private", "secret", str(tmp_path_factory.getbasetemp())):
            assert folder not in file.name + file.read_text(), file.name
    page = project.path("report.html").read_text()
    assert "<li>te.csv: 1 of 3 rows have no text" in page
    assert "unknown to first/best" in page and "unknown to second/best" in page
    assert "tickets, second/best: subwords" in page
    assert project.table("tables/inputs.tsv")["model"].to_list() == ["first/best", "second/best"]
    config = html.unescape(re.search("<pre>(.*)</pre>", page, re.S)[1])
    assert LABEL in config and "/a/b/ {text} {mask}" in config
    data = json.loads(re.search('type="application/json">(.*?)</script>', page, re.S)[1])
    (case,) = [one for one in data["cases"] if one["texts"] == [TEXT]]
    assert case["label"] == LABEL
    assert len({series["prompt"] for series in data["series"]}) == 2
    assert all(case["neighbours"][series["ranking"]] for series in data["series"])


@pytest.mark.parametrize(
    "names",
    [
        {"/data/models/bert/": "bert", "org/labse": "labse"},
        {"mbert": "mbert", "/data/tuned/mbert": "tuned/mbert"},
        {"/x/a/best/model": "a/best/model", "/x/b/best/model": "b/best/model"},
        {"C:\\Users\\me\\one\\m": "one/m", "\\\\server\\share\\two\\m": "two/m", "D:/n": "n"},
        {"m": "m", "~/m": "m (2)", "/home/me/m": "m (3)"},
    ],
)
def test_short_names_differ(monkeypatch, names):
    monkeypatch.setenv("HOME", "/home/me")
    assert short_names(names) == names


@pytest.mark.parametrize(
    "message, expected",
    [
        ("/my data/a/sw.csv: 2 rows", "a/sw.csv: 2 rows"),
        ("/home/my name/sw.csv: 2 rows", "b/sw.csv: 2 rows"),
        ("The part /home/my name/.cache/x.parquet is damaged.", "The part x.parquet is damaged."),
        ("In /var/cache (Errno 13: '/var/my cache/x.tmp').", "In cache (Errno 13: 'x.tmp')."),
        ("See C:\\Users\\me\\x.csv, D:/y/z.csv and \\\\host\\share\\w.", "See x.csv, z.csv and w."),
        ("The label '/r/news' is rare.", "The label '/r/news' is rare."),
        ("results/rows/a.parquet: 1 / 2 and/or https://example.org/a </s>", None),
    ],
)
def test_notices_lose_their_folders(monkeypatch, message, expected):
    monkeypatch.setenv("HOME", "/home/my name")
    names = {"/my data/a/sw.csv": "a/sw.csv", "~/sw.csv": "b/sw.csv"}
    assert without_paths(message, names, ["/r/news"]) == (expected or message)
