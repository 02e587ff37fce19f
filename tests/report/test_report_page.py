"""The report, in a real browser."""

import html
import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from label_sets_data import TASK, noisy, predicted_sets
from reviewing import chromium
from scipy import stats
from small_experiment import predicted, report_of, together

from parc.analysis.f1 import paired_f1_test
from parc.analysis.statistics import paired_test
from parc.datasets.rows import make_rows
from parc.report.inputs import Ranking, SeriesNeeds
from parc.tasks.settings import TaskSettings
from parc.workflow.stages.validation_table import COLUMNS

HOSTILE = "</script><script>document.title='hacked'</script><img src=x onerror=\"document.title='hacked'\">"
URDU = "Samsung Galaxy اچھا ہے۔"
LABEL = "=a_b & $<c>$"
SMALL = ["af", "te", "ta", "mn", "uz", "my", "jv", "tl", "ig", "sn", "mt", "co", "sm", "zu"]
SIZES = {"sw": 2000, "sw-human": 200, "ur": 8} | dict.fromkeys(SMALL, 20)
RETRIEVAL = {"source": "en", "retriever": "paraphrase", "alignment": "none"}
PROMPT = {"model": "mbert", "pattern": "p0", "weights": "pretrained"}
TRUTH = np.random.default_rng(0).random((150, 3)) < 0.3
GUESSES = {"probe": noisy(TRUTH, 0.2, 1), "vote": noisy(TRUTH, 0.25, 2)}
A4_PIXELS = 688  # between the margins; Letter is wider


def news():
    """A wide grid on a full-size set, with the paper's figures, seeds, pairs of texts and a set with no labels."""
    random = np.random.default_rng(0)
    cells = [
        {"method": "direct"},
        {"method": "parc-labeled", "k": 1, **RETRIEVAL},
        {"method": "parc-labeled", "k": 3, **RETRIEVAL},
        {"method": "parc-unlabeled", "k": 1, **RETRIEVAL},
        {"method": "random", "k": 1, "seed": 0},
        {"method": "random", "k": 1, "seed": 1},
    ]
    tables = []
    for cell in cells:
        outcomes = {language: random.random(size) < 0.6 for language, size in SIZES.items()}
        tables.append(predicted(outcomes, True, task="ag_news", **PROMPT, **cell))
        tables.append(predicted({"yo": [1, 0]}, task="ag_news", label=None, **PROMPT, **cell))
    is_urdu = pl.col("language") == "ur"
    return together(*tables).with_columns(
        pl.col("label", "prediction").replace({"a": LABEL, "b": "billing"}),
        text=pl.when(is_urdu).then(pl.lit(URDU)).otherwise("text"),
        text_b=pl.when(is_urdu).then(pl.lit(HOSTILE)),
    )


def rankings(folder):
    make_rows(["charged twice", "no signal", HOSTILE], label=["gold"] * 3).write_parquet(folder / "pool")
    neighbours = pl.DataFrame({"id": list("12345678")}).join(pl.DataFrame({"row": [0, 1, 2]}), how="cross")
    neighbours.with_columns(rank=pl.col("row") + 1, similarity=0.5).write_parquet(folder / "neighbours")
    return [Ranking("ag_news", "ur", **RETRIEVAL, neighbours=str(folder / "neighbours"), pool=str(folder / "pool"))]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    sets = {method: predicted_sets(TRUTH, guess, method=method) for method, guess in GUESSES.items()}
    unlabeled = {"task": "ag_news", "method": "parc-unlabeled", "k": 1, **PROMPT, **RETRIEVAL}
    check = {"task": "ag_news", "language": "sw", "split": "test", "rows": 2000, "bleu": 30.0, "chrf": 50.0}
    report_of(
        folder,
        together(news(), *sets.values()),
        rankings=rankings(folder),
        tasks={"t": TaskSettings("multi-label", TASK.classes, pair=False)},
        needs=[SeriesNeeds(unlabeled, ["mbert", "paraphrase"], sees_labels=False)],
        validation=pl.DataFrame([check | {"bleu_signature": "b", "chrf_signature": "c"}], COLUMNS),
        config={"translator": None, "grids": [], "tasks": {"ag_news": {"dataset": "ag_news"}}},
    ).write(folder / "report.html")
    rows = pl.read_parquet(folder / "predictions.parquet").filter(task="ag_news")
    return SimpleNamespace(folder=folder, path=folder / "report.html", news=rows, sets=sets)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium() as launch:
        yield launch(tmp_path_factory.mktemp("profile"), {})


@pytest.fixture
def page(browser, built):
    page = browser.new_page()
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.goto(built.path.as_uri())
    yield page
    page.close()
    assert not errors


def choose(page, **choices):
    for name, label in choices.items():
        page.select_option(f"#{name.replace('_', '-')}", label=label)


def compared(page, **choices):
    """The score and the interval of each side and of their difference, and p."""
    choose(page, **{f"compare_{name}": label for name, label in choices.items()})
    result = page.wait_for_selector("#compare-result[aria-busy=false]")
    numbers = " ".join(cell.text_content() for cell in result.query_selector_all("td.n")).replace("to", "").split()
    return np.array(numbers, float).reshape(3, 3), float(re.search(r"p = ([\d.]+\d)", result.text_content())[1])


def test_the_page_needs_nothing_from_outside_and_its_figures_are_vectors(built):
    assert not re.search(r'(src|href)="(?!#|data:)', built.path.read_text())
    assert html.escape(LABEL) in (built.folder / "figures/ag_news-confusion.svg").read_text()
    assert not any("<image" in file.read_text() for file in built.folder.glob("figures/*"))


def test_the_page_has_each_section_once_and_explains_itself(page):
    ids = page.eval_on_selector_all("[id]", "all => all.map((one) => one.id)")
    assert len(ids) == len(set(ids))
    assert {"table-ag_news-seeds", "table-predicted", "table-references", "table-machine-against-human"} <= set(ids)
    assert page.locator("#table-ag_news-languages small").count()
    assert "Nie et al." in page.text_content("#table-ag_news-languages figcaption")
    assert "Swahili (sw)" in page.text_content("#table-ag_news-languages thead")
    assert "Yoruba (yo)" in page.text_content("#Terms")
    assert re.search(r"Date\d{4}-\d\d-\d\d.*ercong21/parc@5709ee6", page.text_content("#Provenance"))


def test_the_page_holds_the_files_that_are_beside_it(page, built):
    offered = page.eval_on_selector_all("a[download]", "all => all.map((one) => one.download)")
    assert {file.name for file in built.folder.glob("*/*")} <= set(offered)
    for name in ["tables/ag_news-languages.tsv", "tables/ag_news-languages.tex", "figures/ag_news-k.svg"]:
        with page.expect_download() as download:
            page.locator(f"a[download='{Path(name).name}']").dispatch_event("click")
        assert download.value.path().read_bytes() == (built.folder / name).read_bytes()


def test_two_settings_in_one_language_get_mcnemars_test(page, built):
    rows = built.news.filter(language="sw", method="parc-labeled").with_columns(right=pl.col("prediction") == LABEL)
    one, three = (rows.filter(k=k)["right"].to_numpy() for k in (1, 3))
    found, p = compared(page, first="parc-labeled", second="parc-labeled, k=3", language="Swahili (sw)")
    assert p == pytest.approx(stats.binomtest((one > three).sum(), (one != three).sum()).pvalue, abs=1e-4)
    wilson = stats.binomtest(one.sum(), len(one)).proportion_ci(method="wilson")
    assert found[0] == pytest.approx(100 * np.array([one.mean(), *wilson]), abs=0.06)
    student = stats.ttest_rel(one.astype(int), three.astype(int)).confidence_interval()
    assert found[2] == pytest.approx(100 * np.array([one.mean() - three.mean(), *student]), abs=0.1)


def test_seeds_languages_together_and_f1_get_the_tests_of_the_tables(page, built):
    exact = paired_test(built.news.filter(method="random"), built.news.filter(method="direct"))
    found, p = compared(page, first="random", second="direct", language=f"the {len(SIZES)} target languages")
    assert found[:2, 0] == pytest.approx([100 * exact.first, 100 * exact.second], abs=0.06)
    assert p == pytest.approx(exact.p, abs=0.02)

    def difference(rows):
        true = TRUTH[rows]
        guesses = [guess[rows] for guess in GUESSES.values()]
        first, second = (np.mean(2 * (true & guess).sum(0) / (true.sum(0) + guess.sum(0))) for guess in guesses)
        return 100 * (first - second)

    found, p = compared(page, task="t", first="probe", second="vote")
    assert found[2, 0] == pytest.approx(difference(np.arange(len(TRUTH))), abs=0.06)
    drawn = [difference(rows) for rows in np.random.default_rng(0).integers(len(TRUTH), size=(2000, len(TRUTH)))]
    assert found[2, 1:] == pytest.approx(np.percentile(drawn, [2.5, 97.5]), abs=1)
    assert p == pytest.approx(paired_f1_test(TASK, *built.sets.values()).p, abs=0.02)


def test_cases_are_counted_over_the_whole_set_at_any_k(page, built):
    choose(page, task="ag_news", line="parc-labeled", language="Swahili (sw)", outcome="wrong")
    for k in (1, 3):
        choose(page, k=str(k))
        wrong = built.news.filter(pl.col("prediction") != LABEL, language="sw", method="parc-labeled", k=k)
        count = page.text_content("#count")
        assert f"parc-labeled, k={k}, in Swahili (sw). {len(wrong)} of 2,000 rows are wrong" in count
        assert "holds a sample of" in count
        assert set(re.findall(r"· row (\d+)", page.text_content("#list"))) <= set(wrong["id"])
        assert page.locator("#list .wrong", has_text=f"k={k}").count() == page.locator("#list .case").count() == 10


def test_rows_with_no_label_are_counted_as_neither_right_nor_wrong(page):
    choose(page, task="ag_news", line="direct", outcome="wrong")
    assert f"of {sum(SIZES.values()):,} rows with a label are wrong" in page.text_content("#count")
    choose(page, language="Yoruba (yo)")
    assert "have no labels, so none is right or wrong" in page.text_content("#count")


def test_a_case_keeps_text_as_text_and_shows_only_what_the_method_saw(page):
    choose(page, task="ag_news", line="parc-labeled", language="Urdu (ur)")
    case = page.locator("#list .case").first
    texts = case.locator(".query").evaluate_all("all => all.map((one) => [one.textContent, one.dir])")
    assert texts == [[URDU, "rtl"], [HOSTILE, "ltr"]] and page.title() == "mine · PARC"
    assert [chip.split(":")[0] for chip in case.locator("p .chip").all_text_contents()] == [
        "no retrieval",
        "k=1",
        "k=3",
    ]
    assert case.locator("li", has_text="gold").count() == 3 and "sample" not in page.text_content("#count")
    choose(page, line="parc-unlabeled")
    assert case.locator("li").count() == 1 and "gold" not in case.text_content()


def test_after_back_the_filters_agree_with_the_list(page, built):
    choose(page, task="ag_news", outcome="wrong")
    page.goto("about:blank")
    page.go_back()
    assert ("are wrong" in page.text_content("#count")) == (page.input_value("#outcome") == "wrong")


def test_a_wide_grid_prints_whole(page):
    page.set_viewport_size({"width": A4_PIXELS, "height": 1000})
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") <= A4_PIXELS
    figure = page.locator("#table-ag_news-languages")
    assert figure.locator("table:visible").count() > 1
    for cells in ("th.n", "td.n"):
        whole = figure.locator(f".on-screen {cells}").all_text_contents()
        assert sorted(figure.locator(f"{cells}:visible").all_text_contents()) == sorted(whole)
    assert page.is_visible("#count")
    assert page.evaluate("document.querySelector('pre').checkVisibility()")


def test_a_phone_shows_each_mean_and_says_that_there_is_more(page):
    page.set_viewport_size({"width": 360, "height": 740})
    table = page.locator("#table-ag_news-languages")
    table.scroll_into_view_if_needed()
    table.get_by_text("Scroll sideways").wait_for()
    mean = table.locator(".scroll td:last-child").first.bounding_box()
    assert mean["x"] + mean["width"] <= 360 and page.evaluate("document.documentElement.scrollWidth") <= 360
    long_and_wide = page.locator("#table-inputs")
    long_and_wide.scroll_into_view_if_needed()
    long_and_wide.get_by_text("Scroll sideways and down").wait_for()
    page.locator("#figure-ag_news-k").scroll_into_view_if_needed()
    image = page.locator("#figure-ag_news-k img")
    assert image.evaluate("async (image) => { await image.decode(); return image.width / image.naturalWidth }") > 0.75
