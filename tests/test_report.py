"""The report, in a real browser."""

import html
import json
import os
import re
import shutil
import subprocess

import polars as pl
import pytest
from project import POOL, Project, write_csv

from parc.analysis.metrics import PREDICTIONS
from parc.report.results import PAPER_LANGUAGES, Results

HOSTILE = "</script><script>document.title='hacked'</script><img src=x onerror=\"document.title='hacked'\">"
URDU = "کمرہ بہت گندا تھا۔"
LABEL = "=a_b & $<c>$"
PROBE = """<script>addEventListener("load", () => {
  const choose = (id, value) =>
    Object.assign(document.getElementById(id), { value }).dispatchEvent(new Event("change"));
  const queries = () => [...document.querySelectorAll(".query")];
  const seen = { title: document.title, all: queries().map((one) => one.textContent) };
  seen.images = [...document.images].map((image) => image.naturalWidth > 0);
  seen.chips = [...document.querySelectorAll(".case:first-child > p:last-child .chip")]
    .map((one) => one.textContent.split(":")[0]);
  seen.neighbours = document.querySelectorAll(".case:first-child li").length;
  for (const outcome of ["right", "wrong"]) {
    choose("outcome", outcome);
    seen[outcome] = queries().map((one) => one.textContent);
  }
  choose("outcome", "all"); choose("language", "ur");
  seen.urdu = queries().map((one) => [one.textContent, getComputedStyle(one).direction]);
  document.body.textContent = JSON.stringify(seen);
});</script>"""


@pytest.fixture(scope="module")
def reported(tmp_path_factory, bert, retriever):
    project = Project(tmp_path_factory.mktemp("report"), bert, retriever)
    project.task |= {"labels": {"billing": "Money", LABEL: "Network"}, "test": {"sw": "sw.csv", "ur": "ur.csv"}}
    write_csv(project.folder / "pool.csv", [(text, label.replace("outage", LABEL)) for text, label in POOL])
    write_csv(project.folder / "sw.csv", [(HOSTILE, "billing"), ("hakuna mtandao", LABEL), ("bili", "billing")])
    write_csv(project.folder / "ur.csv", [(URDU, LABEL)])
    project.grid |= {
        "languages": ["sw", "ur"],
        "methods": ["direct", "vote", "parc-labeled"],
        "k": [1, 3],
        "similarity": True,
    }
    project.run(target="report.html")
    return project


def test_the_page_works_offline_and_keeps_text_as_text(reported, tmp_path):
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("needs Chromium on the PATH")
    page = reported.path("report.html").read_text()
    assert not re.search(r'(src|href)="(?!#|data:)', page)
    (tmp_path / "page.html").write_text(page + PROBE)
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync dump-dom" + " no-sandbox" * (os.geteuid() == 0)
    command = [browser, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    dom = subprocess.run(
        [*command, (tmp_path / "page.html").as_uri()], capture_output=True, text=True, timeout=120
    ).stdout
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.S)[1]))
    last = reported.predictions().filter(method="parc-labeled", k=3)
    assert seen["title"] == "mine · PARC" and HOSTILE in seen["all"]
    assert len(seen["images"]) >= 3 and all(seen["images"])
    assert (seen["chips"], seen["neighbours"]) == (["no retrieval", "k=1", "k=3"], 3)
    assert set(seen["right"]) == set(last.filter(pl.col("label") == pl.col("prediction"))["text"])
    assert set(seen["wrong"]) == set(last["text"]) - set(seen["right"])
    assert seen["urdu"] == [[URDU, "rtl"]]


def test_tables_and_figures_are_files_too_and_snakemakes_report_works(reported):
    table, metrics = reported.table("tables/tickets-languages.tsv"), reported.table()
    assert table["sw"].to_list() == pytest.approx((100 * metrics.filter(language="sw")["accuracy"]).to_list(), abs=1e-3)
    assert r"parc-labeled, k=3 & " in reported.path("tables/tickets-languages.tex").read_text()
    assert html.escape(LABEL) in reported.path("figures/tickets-confusion.svg").read_text()
    reported.run("--report", "snakemake.html", target="report.html")
    assert "metrics.tsv" in (reported.folder / "snakemake.html").read_text()


@pytest.mark.parametrize(
    "grid, shown", [({"methods": ["majority"]}, "Predicted labels"), ({"methods": [], "validation": True}, "Damaged")]
)
def test_a_report_with_no_metrics(project, grid, shown):
    write_csv(project.folder / "sw.csv", [("bili",)], ["text"])
    project.grid |= grid
    project.run(target="report.html")
    assert shown in project.path("report.html").read_text() and project.table().is_empty()


def test_the_papers_figures_stand_beside_ours():
    cell = {"task": "ag_news", "method": "parc-labeled", "model": "mbert", "retriever": "paraphrase", "pattern": "p0"}
    cell |= {"weights": "pretrained", "alignment": "none"}
    cell |= {"k": 1, "source": "en", "id": "1", "label": "world", "prediction": "world", "confidence": 1.0}
    rows = [cell | {"language": language} for language in ["en", *sorted(PAPER_LANGUAGES)]]
    results = Results(pl.DataFrame(rows, PREDICTIONS))
    assert results.means["languages", "published"].row(0) == (10, pytest.approx(0.676))
    paper = dict(results.cells["language", "published"].rows())
    assert [paper["ur"], paper["jv"]] == pytest.approx([0.681, 0.725])  # the columns' true order
    aligned = Results(pl.DataFrame([row | {"alignment": "procrustes"} for row in rows], PREDICTIONS))
    assert aligned.means["published"].is_null().all()


def test_means_are_over_the_languages_that_every_series_has():
    cell = {"task": "t", "method": "vote", "id": "1", "label": "a", "confidence": 1.0}
    rows = [
        cell | {"k": k, "language": language, "prediction": prediction}
        for k, language, prediction in [(1, "sw", "a"), (1, "zu", "b"), (3, "sw", "a")]
    ]
    assert Results(pl.DataFrame(rows, PREDICTIONS)).means["languages", "accuracy"].rows() == [(1, 1.0), (1, 1.0)]
