"""Tasks on words in the grid, and their report."""

import shutil

import polars as pl
import pytest
from playwright.sync_api import sync_playwright
from project import Project, write_csv
from tagged import corpus, write_conllu, write_iob

from parc import Tagger
from parc.errors import ParcError

SENTENCES, TAGS = corpus(60)
SETTINGS = {"freeze": 0, "epochs": 2, "batch": 8, "rate": 3e-3}
TEST, GOLD = corpus(12, seed=1)
TEST = [[*words[:-1], "<b>"] for words in TEST]  # and so none is in the pool


def word_project(folder, bert, retriever):
    project = Project(folder, bert, retriever)
    write_iob(folder / "pool.conll", SENTENCES, TAGS["entities"])
    write_iob(folder / "sw.conll", TEST, GOLD["entities"])
    write_conllu(folder / "pool.conllu", SENTENCES, TAGS)
    write_conllu(folder / "sw.conllu", TEST, GOLD)
    write_csv(
        folder / "pairs.csv",
        [(" ".join(words) + " ku", " ".join(words)) for words in SENTENCES[:30]],
        ["text", "text_b"],
    )
    for kind in TAGS:
        suffix = "conll" if kind == "entities" else "conllu"
        files = {"pool": {"en": f"pool.{suffix}"}, "test": {"sw": f"sw.{suffix}"}, "bitext": {"sw": "pairs.csv"}}
        project.config["tasks"][kind] = {"kind": kind, **files}
    project.grid.clear()
    project.grid |= {"tasks": list(TAGS), "methods": ["finetune", "auto"], "models": [bert], **SETTINGS}
    return project


@pytest.fixture
def words(tmp_path, bert, retriever):
    return word_project(tmp_path, bert, retriever)


@pytest.fixture(scope="module")
def built(tmp_path_factory, bert, retriever):
    project = word_project(tmp_path_factory.mktemp("words"), bert, retriever)
    project.config["tasks"]["entities"]["test"]["af"] = "af.csv"  # raw text
    classification = {"tasks": ["tickets"], "methods": ["majority"]}
    project.config["experiments"]["mine"] = [project.grid, classification]
    project.build("report.html")
    return project


@pytest.mark.parametrize("task, column", [("entities", "f1"), ("pos", "accuracy"), ("parse", "las")])
def test_the_grid_scores_what_the_tagger_does(built, bert, task, column):
    suffix = "conll" if task == "entities" else "conllu"
    for row in built.table().filter(task=task).to_dicts():
        tagger = Tagger(task, row["method"], model=bert, precision="fp32", **SETTINGS).fit(
            built.folder / f"pool.{suffix}"
        )
        assert row[column] == pytest.approx(tagger.score(built.folder / f"sw.{suffix}"), abs=1e-6)
        assert row["ci_low"] <= row[column] <= row["ci_high"] and row["n"] == len(TEST)
    assert built.table().filter(task=task)["method"].to_list() == ["finetune", "auto"]


def test_the_report_shows_tags_and_highlighted_sentences(built):
    assert built.table("tables/entities-tags.tsv")["tag"].to_list() == ["PER", "LOC"]
    assert "UAS" in built.table("tables/parse-means.tsv").columns
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        errors = []
        page.on("pageerror", errors.append)
        page.goto(built.path("report.html").as_uri())
        page.select_option("#sentence-task", "pos")
        page.click("#sentence-more")
        right, wrong = (page.locator(f"#sentence-list mark.{verdict}").count() for verdict in ("right", "wrong"))
        assert right / (right + wrong) == pytest.approx(
            built.table().filter(task="pos", method="auto")["accuracy"][0], abs=1e-6
        )
        page.select_option("#compare-task", "parse")
        page.wait_for_selector("#compare-result[aria-busy=false]")
        scores = [float(row.inner_text().split("\t")[1]) for row in page.locator("#compare-result tbody tr").all()]
        assert sorted(scores[:2]) == pytest.approx(sorted(100 * built.table().filter(task="parse")["las"]), abs=0.06)
        assert "<b>" in page.inner_text("#sentence-list") and page.locator("#list .case").count() and not errors


def test_shards_change_nothing_and_help_reaches_each_language(words):
    words.grid |= {"tasks": ["pos"], "methods": ["auto", "vote", "finetune-projected"], "adapt": ["none", "bitext"]}
    words.build()
    whole = words.predictions()
    assert words.table()["method", "adapt"].rows() == [
        ("auto", "none"),
        ("auto", "bitext"),
        ("vote", None),
        ("finetune-projected", "bitext"),
    ]
    assert whole.filter(method="auto", id="1")["confidence"].n_unique() == 2
    words.config["shard_size"] = 5
    assert words.build().jobs["predict"] == 3
    assert words.predictions()["prediction"].equals(whole["prediction"])


def test_links_are_a_target(words, bert):
    target = f"results/links/pos/sw/en/{bert.rpartition('/')[2]}.parquet"
    words.build(target)
    row = pl.read_parquet(words.folder / target).row(0, named=True)
    assert row["words"] == [*row["words_b"], "ku"] and "0-0" in row["links"].split()


@pytest.mark.parametrize(
    "change, message",
    [
        ({"methods": ["parc-labeled"]}, "cannot do a"),
        ({"languages": ["af"]}, "a translation has no tags"),
        ({"shots": 5}, "a translation has no tags"),
    ],
)
def test_what_cannot_work_on_words_is_refused(words, change, message):
    words.config["translator"] = {"model": "none", "pools": True}
    words.config["tasks"]["pos"]["test"]["en"] = "sw.conllu"
    words.grid |= {"tasks": ["pos"], "languages": ["sw"]} | change
    with pytest.raises(ParcError, match=message):
        words.build()
