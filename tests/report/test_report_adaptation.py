"""The sections on help in the target language, and on confidence."""

import pytest
from small_experiment import predicted, report_of, tables_of, together

from parc.report.drawing import Figure


def auto(percents, adapt="none", shots=0, method="auto", **cell):
    outcomes = {language: [row < percent for row in range(100)] for language, percent in percents.items()}
    return predicted(outcomes, method=method, adapt=adapt, shots=shots, **cell)


def shown(table):
    return [["" if entry is None else str(entry) for entry in row] for row in table.rows]


def curves(report, name):
    """Each panel's mean accuracy at each of its ticks, by title."""
    (figure,) = (part for section in report.sections for part in section.parts if part.name == name)
    assert isinstance(figure, Figure) and figure.svg
    found = {}
    for axes in figure.canvas.axes:
        ticks = [tick.get_text() for tick in axes.get_xticklabels()]
        found[axes.get_title().replace("\n", " ")] = dict(zip(ticks, axes.lines[-1].get_ydata().round(6), strict=True))
    return found


def test_a_series_is_named_by_its_help(tmp_path):
    scores = {"bm": 50}
    predictions = together(
        auto(scores),
        auto(scores, "dictionary"),
        auto(scores, "bitext"),
        auto(scores, "bitext", pairs=1000),
        auto(scores, "both", pairs=1000, shots=30, seed=0),
        auto(scores, shots=1, seed=0),
    )
    assert [row[0] for row in tables_of(report_of(tmp_path, predictions))["t-languages"].rows] == [
        "auto",
        "auto, with a dictionary",
        "auto, with a bitext",
        "auto, with a bitext, 1,000 pairs",
        "auto, with a dictionary and a bitext, 1,000 pairs, 30 checked rows",
        "auto, 1 checked row",
    ]


def test_help_is_compared_on_the_languages_that_had_it(tmp_path):
    predictions = together(
        auto({"bm": 40, "ee": 50, "fj": 70, "sw": 90}),
        auto({"bm": 60, "ee": 48, "fj": 67}, "dictionary"),
        auto({"bm": 45}, "bitext", pairs=200),
        auto({"bm": 70}, "bitext"),
        auto({"ee": 54}, shots=30, seed=0),
        auto({"ee": 58}, shots=30, seed=1),
    )
    tables = tables_of(report_of(tmp_path, predictions))
    assert shown(tables["t-adaptation"]) == [
        ["auto, with a dictionary", "3", "53.3", "58.3", "5.0", "1", "1", "-3.0", "fj"],
        ["auto, with a bitext, 200 pairs", "1", "40.0", "45.0", "5.0", "1", "0", "5.0", "bm"],
        ["auto, with a bitext", "1", "40.0", "70.0", "30.0", "1", "0", "30.0", "bm"],
        ["auto, 30 checked rows", "1", "50.0", "56.0", "6.0", "1", "0", "6.0", "ee"],
    ]
    by_language = tables["t-adaptation-languages"]
    assert by_language.header[3::2] == ["with a dictionary", "with a bitext", "30 checked rows"]
    assert shown(by_language) == [
        ["auto", "bm", "40.0", "60.0", "20.0", "70.0", "30.0", "", ""],
        ["auto", "ee", "50.0", "48.0", "-2.0", "", "", "56.0", "6.0"],
        ["auto", "fj", "70.0", "67.0", "-3.0", "", "", "", ""],
    ]


def test_each_method_is_compared_with_itself(tmp_path):
    predictions = together(
        auto({"bm": 40}),
        auto({"bm": 60}, "dictionary"),
        auto({"bm": 20}, method="auto-unlabeled"),
        auto({"bm": 30}, "dictionary", method="auto-unlabeled"),
    )
    assert shown(tables_of(report_of(tmp_path, predictions))["t-adaptation-languages"]) == [
        ["auto", "bm", "40.0", "60.0", "20.0"],
        ["auto-unlabeled", "bm", "20.0", "30.0", "10.0"],
    ]


def test_a_curve_of_pairs_runs_from_no_bitext_to_the_whole(tmp_path):
    predictions = together(
        auto({"bm": 60, "ff": 70}, "bitext"),
        auto({"bm": 50, "ff": 60}, "bitext", pairs=1000),
        auto({"bm": 30, "ff": 40, "sw": 90}),
        auto({"bm": 45}, "dictionary"),
        auto({"bm": 55}, "both", pairs=1000),
    )
    assert curves(report_of(tmp_path, predictions), "t-pairs") == {
        "t: auto, with a bitext": {"0": 35, "1,000": 55, "all": 65},
        "t: auto, with a dictionary and a bitext": {"0": 45, "1,000": 55},
    }


def test_a_curve_of_checked_rows_averages_the_seeds(tmp_path):
    predictions = together(auto({"yo": 40}), auto({"yo": 50}, shots=30, seed=0), auto({"yo": 60}, shots=30, seed=1))
    assert curves(report_of(tmp_path, predictions), "t-shots") == {"t: auto": {"0": 40, "30": 55}}


@pytest.mark.parametrize(
    "predictions, sections",
    [
        (predicted({"sw": [1, 0]}), set()),
        (auto({"sw": 50}), {"Confidence"}),
        (auto({"sw": 50}, "bitext", pairs=200), {"Confidence"}),
        (together(auto({"sw": 50}, label=None), auto({"sw": 50}, "dictionary", label=None)), set()),
    ],
)
def test_a_section_with_nothing_to_say_is_left_out(tmp_path, predictions, sections):
    titles = {section.title for section in report_of(tmp_path, predictions).sections}
    assert titles & {"Adaptation", "Confidence"} == sections


def test_confidence_is_set_against_each_languages_accuracy(tmp_path):
    predictions = together(
        auto({"bm": 20}, confidence=0.6),
        auto({"ee": 50}, confidence=0.4),
        auto({"sw": 80}, confidence=0.9),
        auto({"sw": 80}, method="auto-unlabeled", confidence=0.7),
        predicted({"sw": [1]}, method="majority", confidence=None),
    )
    assert shown(tables_of(report_of(tmp_path, predictions))["t-confidence"]) == [
        ["auto", "3", "20.0", "1", "40.0", "33.3", "80.0"],
        ["auto-unlabeled", "1", "10.0", "0", "", "0.0", ""],
    ]
