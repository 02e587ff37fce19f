"""What the report says of who won, and with what."""

import numpy as np
import pytest
from scipy import stats
from small_experiment import predicted, report_of, tables_of, together

from parc.analysis.similarity import similarities
from parc.report import browsing, comparison
from parc.report.inputs import SeriesNeeds
from parc.report.results import PAPER_LANGUAGES


def right(count):
    return {"sw": np.arange(40) < count}


def parts_of(report):
    return {part.name: part for section in report.sections for part in section.parts}


@pytest.mark.parametrize(
    "behind, verdict, judgement",
    [(5, "scores highest, with no clear lead", "is not significant"), (6, "is the most accurate", "is significant")],
)
def test_a_card_tests_its_lead(tmp_path, behind, verdict, judgement):
    predictions = together(predicted(right(30 - behind)), predicted(right(30), method="probe"))
    (card,) = report_of(tmp_path, predictions).cards
    assert (card.leaders, card.verdict) == ("probe", verdict)
    assert f"{judgement} (p = {stats.binomtest(0, behind).pvalue:.4f})" in card.lead


def test_a_tie_is_no_win(tmp_path):
    scores = {"majority": 10, "vote": 30, "probe": 30}
    predictions = together(*(predicted(right(count), method=method) for method, count in scores.items()))
    (card,) = report_of(tmp_path, predictions).cards
    assert (card.leaders, card.verdict) == ("vote and probe", "tie")
    assert card.lead.startswith("Next is majority, at 25.0%. The lead is significant")


def test_a_lead_that_comes_from_another_sample_is_not_called_significant(tmp_path):
    on_few = predicted({"sw": [1] * 9 + [0] * 3}, method="probe")
    (card,) = report_of(tmp_path, together(on_few, predicted({"sw": [0] * 12 + [1] * 88}))).cards
    assert card.leaders == "vote" and "not significant" in card.lead and "-75.0 points" in card.lead


def test_a_method_is_credited_only_with_its_own_models(tmp_path):
    predictions = together(
        predicted(right(10), method="direct", model="mbert", pattern="p0"),
        predicted(right(20), retriever="paraphrase"),
        predicted(right(30), method="auto"),
    )
    needs = [SeriesNeeds({"task": "t", "method": "auto"}, ["labse", "org/minilm"], sees_labels=True)]
    report = report_of(tmp_path, predictions, needs=needs)
    note = "t runs direct with mbert, p0; vote with paraphrase; auto with labse, minilm."
    assert note in tables_of(report)["t-languages"].note
    assert report.cards[0].models == ["labse", "minilm"]


def test_a_method_with_its_default_encoders_is_told_from_one_with_another(tmp_path):
    predictions = together(predicted(right(10), method="auto"), predicted(right(20), method="auto", retriever="minilm"))
    assert [row[0] for row in tables_of(report_of(tmp_path, predictions))["t-languages"].rows] == [
        "auto",
        "auto, minilm",
    ]


def test_a_page_that_would_be_too_large_keeps_the_best_settings_and_counts_the_rest(tmp_path, monkeypatch):
    monkeypatch.setattr(comparison, "MOST_BITS", 3 * 40)
    monkeypatch.setattr(browsing, "MOST_BYTES", 1000)
    votes = [predicted(right(20 + k), k=k) for k in (1, 3, 5, 10)]
    report = report_of(tmp_path, together(*votes, predicted(right(5), method="majority")))
    (task,) = report.comparison["tasks"]
    assert [one["name"] for one in task["series"]] == ["vote, k=5", "vote, k=10", "majority"]
    assert task["leftOut"] == 2
    assert 0 < len(report.cases["cases"]) < 10
    assert report.cases["series"][0]["totals"] == {"sw": [40, 21, 19]}


def test_the_papers_correlations_stand_only_beside_those_over_its_pairs(tmp_path):
    pairs = [(source, target) for source in ("en", "de", "zh", "hi", "ceb") for target in PAPER_LANGUAGES]
    outcomes = {language: np.arange(10) <= at for at, language in enumerate(sorted(PAPER_LANGUAGES))}
    cell = {"method": "parc-labeled", "model": "mbert", "retriever": "paraphrase", "k": 1}
    cell |= {"weights": "pretrained", "alignment": "none"}
    amazon = [predicted(outcomes, task="amazon", pattern="p2", source=source, **cell) for source in dict(pairs)]
    news = predicted(outcomes, task="ag_news", pattern="p0", source="en", **cell)
    rows = tables_of(report_of(tmp_path, together(*amazon, news), similarity=similarities(pairs)))["correlations"].rows
    assert {(count, spearman.published is not None) for _, _, count, spearman, *_ in rows} == {(50, True), (10, False)}


def test_a_figure_says_what_it_leaves_out(tmp_path):
    outcomes = {"sw": [1, 0], "te": [1, 1]}
    predictions = together(*(predicted(outcomes, method=f"m{number}", source="en") for number in range(13)))
    parts = parts_of(report_of(tmp_path, predictions, similarity=similarities([("en", "sw"), ("en", "te")])))
    assert "the best 12 of 13 methods" in parts["t-confusion"].caption
    assert "12 of the 13 settings" in parts["pairs"].caption
    figures = [parts[name] for name in ("correlations", "correlations-2", "correlations-3")]
    assert len({axes.get_title() for figure in figures for axes in figure.canvas.axes}) == 12
