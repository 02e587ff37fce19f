"""The report, in a real browser."""

import html
import json
import os
import re
import shutil
import subprocess

import polars as pl
import pytest
from small_experiment import predicted, report_of, together

from parc.datasets.rows import make_rows
from parc.report.inputs import Ranking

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


@pytest.fixture
def page(tmp_path):
    """At k = 3, the hostile row and the Urdu one are right."""
    make_rows(["charged twice", "no signal", HOSTILE], label=["billing", LABEL, LABEL]).write_parquet(tmp_path / "pool")
    neighbours = pl.DataFrame({"id": ["1", "2", "3"]}).join(pl.DataFrame({"row": [0, 1, 2]}), how="cross")
    neighbours.with_columns(rank=pl.col("row") + 1, similarity=0.5).write_parquet(tmp_path / "neighbours")
    retrieval = {"source": "en", "retriever": "labse", "alignment": "none"}
    paths = {"neighbours": str(tmp_path / "neighbours"), "pool": str(tmp_path / "pool")}
    rankings = [Ranking("t", language, **retrieval, **paths) for language in ("sw", "ur")]
    tables = [
        predicted({"sw": [0, 0, 1], "ur": [0]}, method="direct", model="mbert"),
        predicted({"sw": [0, 1, 0], "ur": [0]}, method="parc-labeled", model="mbert", k=1, **retrieval),
        predicted({"sw": [1, 0, 0], "ur": [1]}, method="parc-labeled", model="mbert", k=3, **retrieval),
    ]
    texts = pl.Series("text", [HOSTILE, "hakuna mtandao", "bili", URDU])
    predictions = together(*(table.with_columns(texts) for table in tables))
    predictions = predictions.with_columns(pl.col("label", "prediction").replace({"a": LABEL, "b": "billing"}))
    report_of(tmp_path, predictions, rankings=rankings).write(tmp_path / "report.html")
    return (tmp_path / "report.html").read_text()


def test_the_page_needs_nothing_from_outside_and_a_figure_keeps_text_as_text(page, tmp_path):
    assert not re.search(r'(src|href)="(?!#|data:)', page)
    assert html.escape(LABEL) in (tmp_path / "figures/t-confusion.svg").read_text()


def test_the_page_works_and_keeps_text_as_text(page, tmp_path):
    browser = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not browser:
        pytest.skip("needs Chromium on the PATH")
    (tmp_path / "page.html").write_text(page + PROBE)
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync dump-dom"
    if os.geteuid() == 0:
        flags += " no-sandbox"
    command = [browser, *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={tmp_path / 'profile'}"]
    dom = subprocess.run(
        [*command, (tmp_path / "page.html").as_uri()], capture_output=True, text=True, timeout=120
    ).stdout
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", dom, re.S)[1]))
    assert seen["title"] == "mine · PARC" and HOSTILE in seen["all"]
    assert len(seen["images"]) >= 3 and all(seen["images"])
    assert (seen["chips"], seen["neighbours"]) == (["no retrieval", "k=1", "k=3"], 3)
    assert set(seen["right"]) == {HOSTILE, URDU}
    assert set(seen["wrong"]) == {"hakuna mtandao", "bili"}
    assert seen["urdu"] == [[URDU, "rtl"]]
