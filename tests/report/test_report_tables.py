"""Which rows and languages the report's figures rest on."""

import numpy as np
import polars as pl
import pytest
from scipy import stats
from small_experiment import predicted, report_of, tables_of, together

from parc.analysis.metrics import PREDICTIONS
from parc.analysis.similarity import similarities
from parc.report.predictions import Predictions
from parc.report.results import PAPER_LANGUAGES, ExperimentResults
from parc.report.table import ReportTable


def results_of(folder, rows):
    pl.DataFrame(rows, PREDICTIONS).write_parquet(folder / "predictions.parquet")
    return ExperimentResults(Predictions(str(folder / "predictions.parquet")))


def test_the_papers_figures_stand_beside_ours(tmp_path):
    cell = {"task": "ag_news", "method": "parc-labeled", "model": "mbert", "retriever": "paraphrase", "pattern": "p0"}
    cell |= {"weights": "pretrained", "alignment": "none"}
    cell |= {"k": 1, "source": "en", "id": "1", "label": "world", "prediction": "world", "confidence": 1.0}
    rows = [cell | {"language": language} for language in ["en", *sorted(PAPER_LANGUAGES)]]
    results = results_of(tmp_path, rows)
    assert results.means["languages", "published"].row(0) == (10, pytest.approx(0.676))
    paper = dict(results.cells["language", "published"].rows())
    assert [paper["ur"], paper["jv"]] == pytest.approx([0.681, 0.725])  # the columns' true order
    aligned = results_of(tmp_path, [row | {"alignment": "procrustes"} for row in rows])
    assert aligned.means["published"].is_null().all()


def test_means_are_over_the_languages_that_every_series_has(tmp_path):
    cell = {"task": "t", "method": "vote", "id": "1", "label": "a", "confidence": 1.0}
    rows = [
        cell | {"k": k, "language": language, "prediction": prediction}
        for k, language, prediction in [(1, "sw", "a"), (1, "zu", "b"), (3, "sw", "a")]
    ]
    assert results_of(tmp_path, rows).means["languages", "accuracy"].rows() == [(1, 1.0), (1, 1.0)]


def test_means_over_few_of_the_languages_say_so_wherever_they_are(tmp_path):
    everywhere = [predicted(dict.fromkeys(["af", "sw", "te"], [1, 0]), k=k) for k in (1, 3)]
    others = [predicted({"te": [1, 1]}, method="probe"), predicted({"te": [1, 1]}, task="u")]
    report = report_of(tmp_path, together(*everywhere, *others))
    parts = [part for section in report.sections for part in section.parts]
    note = "For t, means are over only 1 of the 3 languages: Telugu (te)."
    said = {part.name for part in parts if note in (part.note if isinstance(part, ReportTable) else part.caption)}
    assert said == {"overview", "t-languages", "t-means", "t-paired", "t-k", "t-confusion"}


def test_a_set_with_no_labels_is_no_target_language(tmp_path):
    tables = [predicted({"en": [1, 1, 1, 0]}), predicted({"en": [1, 0, 0, 0]}, method="probe")]
    tables += [predicted({"sw": [1, 0]}, label=None, method=method) for method in ("vote", "probe")]
    report = report_of(tmp_path, together(*tables))
    assert [(card.best["score"], card.languages) for card in report.cards] == [(0.75, "English (en)")]
    assert report.comparison["tasks"][0]["targets"] == ["en"]


def test_seeds_add_no_rows_to_any_table(tmp_path):
    def run(seed):
        scored = {"sw": [1, 1, 0, 1, 1, 1], "sw-human": [1, 0, 0, 0, 1, 0]}
        return [
            predicted(scored, True, method="random", source="en", seed=seed),
            predicted({"te": [1, 0, 0]}, method="random", source="en", seed=seed, label=None),
        ]

    def figures(seeds):
        voted = [predicted({"sw": [0] * 6, "sw-human": [0] * 6}, True), predicted({"te": [0] * 3}, label=None)]
        predictions = pl.concat([*voted, *(table for seed in seeds for table in run(seed))])
        report = report_of(tmp_path, predictions)
        found = tables_of(report)
        found.pop("t-seeds", None)
        shown = {name: [list(map(str, row)) for row in table.rows] for name, table in found.items()}
        return shown, report.cards[0].best["n"]

    one = figures([0])
    assert {"t-means", "t-paired", "predicted", "inputs"} <= one[0].keys()
    assert figures([0, 1, 2]) == one


RIGHT_OF_TEN = {"eng_Latn": 10, "de": 9, "af": 3, "sw": 5, "te": 4, "ur": 6}
OUTCOMES = {language: np.arange(10) < right for language, right in RIGHT_OF_TEN.items()}


def exact_pearson(x, y):
    found = stats.pearsonr(x, y, method=stats.PermutationMethod(np.inf))
    return pytest.approx((found.statistic, found.pvalue), abs=1e-6)


def test_language_correlations_leave_out_a_language_against_itself(tmp_path):
    pairs = [("en", target) for target in OUTCOMES]
    report = report_of(tmp_path, predicted(OUTCOMES, source="en"), similarity=similarities(pairs))
    _, factor, count, _, _, pearson, p = tables_of(report)["correlations"].rows[0]
    points = similarities(pairs[1:])["sim"].to_numpy(), list(RIGHT_OF_TEN.values())[1:]
    assert (factor, count) == ("similarity", 5)
    assert (pearson.value, p.value) == exact_pearson(*points)


def test_encoder_correlations_leave_out_the_pool_that_was_trained_on_and_the_one_that_was_compared(tmp_path):
    overlaps = [1.0, 0.6, 0.5, 0.2, 0.1, 0.3]
    measures = pl.DataFrame({"language": list(OUTCOMES), "value": overlaps}).with_columns(
        task=pl.lit("t"),
        model=pl.lit("mbert"),
        layer=pl.lit(None, pl.Int64),
        measure=pl.lit("type_overlap"),
        source=pl.lit("en"),
    )
    report = report_of(tmp_path, predicted(OUTCOMES, method="finetune", model="mbert", source="de"), encoders=measures)
    _, count, _, _, pearson, p = tables_of(report)["t-mbert-1-correlations"].rows[0]
    points = overlaps[2:], list(RIGHT_OF_TEN.values())[2:]
    assert count == 4
    assert (pearson.value, p.value) == exact_pearson(*points)
