"""Axes and methods that the report has never heard of."""

import pytest
from small_experiment import predicted, report_of, tables_of, together

METHOD = "my_methods:WeightedVote"
GOOD = {"sw": [1, 1, 1, 0]}
POOR = {"sw": [1, 0, 0, 0]}


def accuracies(report):
    return {name: mean.value for name, *_, mean in tables_of(report)["t-languages"].rows}


@pytest.mark.parametrize("axis", ["temperature", "name", "n", "accuracy", "series", "weight", "line", "published"])
def test_a_new_axis_tells_series_apart_whatever_it_is_called(tmp_path, axis):
    predictions = together(
        predicted({"sw": [1, 1, 0, 0]}, k=1),
        *(predicted(GOOD, method=METHOD, k=k, **{axis: 0.5}) for k in (1, 3)),
        predicted(POOR, method=METHOD, k=1, **{axis: 2.0}),
    )
    report = report_of(tmp_path, predictions)
    assert accuracies(report) == {
        "vote": 50,
        f"{METHOD}, {axis}=0.5": 75,
        f"{METHOD}, k=3, {axis}=0.5": 75,
        f"{METHOD}, {axis}=2.0": 25,
    }
    assert report.cards[0].best["name"] == f"{METHOD}, {axis}=0.5"
    assert len({series["line"] for series in report.cases["series"]}) == 3
    report.write_part(tmp_path / "figures" / "t-k.svg")
    assert f"{METHOD}, {axis}=2.0" in (tmp_path / "figures" / "t-k.svg").read_text()


def test_a_value_that_every_series_has_goes_in_the_note(tmp_path):
    report = report_of(tmp_path, predicted(GOOD, method=METHOD, power=2))
    assert accuracies(report) == {METHOD: 75}
    assert f"t runs {METHOD} with power=2." in tables_of(report)["t-languages"].note


@pytest.mark.parametrize("value", [0, False, 5, "cosine"])
def test_a_value_is_told_from_none(tmp_path, value):
    report = report_of(tmp_path, together(predicted(GOOD), predicted(POOR, cutoff=value)))
    assert accuracies(report) == {"vote": 75, f"vote, cutoff={value}": 25}


def test_a_path_on_a_new_axis_is_shortened(tmp_path):
    paths = ["/private/one/words.txt", "/private/two/words.txt"]
    predictions = together(predicted(GOOD, lexicon=paths[0]), predicted(POOR, lexicon=paths[1]))
    report = report_of(tmp_path, predictions, config={"translator": None, "grids": [{"lexicon": paths}], "tasks": {}})
    assert list(accuracies(report)) == ["vote, lexicon=one/words.txt", "vote, lexicon=two/words.txt"]
    assert "one/words.txt" in report.provenance.config and "private" not in report.provenance.config


def test_a_case_is_shown_beside_the_direct_prediction_with_the_same_prompt(tmp_path):
    direct = [predicted(GOOD, method="direct", masks=masks) for masks in (1, 2)]
    predictions = together(*direct, predicted(GOOD, method="parc-labeled", masks=2, temperature=0.5))
    one_mask, two_masks, parc = (series["prompt"] for series in report_of(tmp_path, predictions).cases["series"])
    assert one_mask != two_masks == parc


def test_a_method_may_have_seeds_and_no_pool(tmp_path):
    predictions = together(predicted(GOOD, method=METHOD, seed=0), predicted(POOR, method=METHOD, seed=1))
    ((name, seeds, source, _, targets, *_),) = tables_of(report_of(tmp_path, predictions))["t-seeds"].rows
    assert (name, seeds, source.value, targets.value) == (METHOD, 2, None, 50)
