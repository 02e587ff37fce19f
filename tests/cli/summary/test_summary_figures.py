"""The shares, accuracy and threshold that `parc summary` gives."""

import numpy as np
import polars as pl
import pytest
from known_feedback import LABELS, answers_to, holds, shares_of
from lxml import html
from simulated import simulation


def test_shares_are_corrected_and_accuracy_is_the_samples(rows, table):
    found = table()
    assert found["label"].to_list() == list(LABELS)
    assert found["count"][0] / 2000 > 0.4 > found["share_high"][0]
    assert holds(found, shares_of(rows["truth"]))
    assert found["share"].sum() == pytest.approx(1)
    assert found["accuracy"][0] == pytest.approx((rows["truth"] == rows["prediction"])[:150].mean())
    assert set(found["status"]) == {"corrected"}


def test_the_threshold_meets_the_accuracy_and_says_what_it_leaves(rows, table):
    threshold, left = table()["threshold", "rows_to_check"].row(0)
    kept = rows.filter(pl.col("confidence") >= threshold)
    assert (kept["truth"] == kept["prediction"]).mean() >= 0.9
    assert left == (rows["confidence"][150:] < threshold).sum()
    assert f"leaves {left} rows to check" in table.printed

    assert table("--checked answers.csv --random --accuracy 0.999")["threshold", "rows_to_check"].row(0) == (None, 1850)
    assert "No confidence threshold can be shown to give 99.9%" in table.printed


def test_with_no_answers_the_counts_are_plain_and_marked(rows, table, run):
    found = table("")
    assert found["share"].to_list() == pytest.approx(shares_of(rows["prediction"]))
    assert set(found["status"]) == {"unchecked"}
    assert found["share_low"].null_count() == found["accuracy"].null_count() == 3
    run("labelled.csv --by region -o page.html")
    headings = [heading.text_content() for heading in html.parse("page.html").findall(".//h2")]
    assert headings[:2] == ["Each label's share (unchecked)", "By region (unchecked)"]


def test_a_file_that_was_checked_throughout_is_exact(rows, table):
    answers_to(rows).write_csv("answers.csv")
    found = table()
    for column in ("share", "share_low", "share_high"):
        assert found[column].to_list() == pytest.approx(shares_of(rows["truth"]))
    assert found["rows_to_check"][0] == 0


def test_undecided_and_empty_rows(rows, table):
    expected = table()
    decided = pl.when(pl.col("confidence") > 0.6).then("prediction")
    file = rows.with_columns(prediction=decided, guess="prediction")
    pl.concat([file, pl.DataFrame({"region": ["north"] * 50})], how="diagonal").write_csv("labelled.csv")
    assert table().equals(expected)

    file.drop("guess").write_csv("labelled.csv")
    assert holds(table(), shares_of(rows["truth"]))
    counts = dict(table("")["label", "count"].rows())
    assert counts["(undecided)"] == file["prediction"].null_count()
    assert sum(counts.values()) == 2000


def test_an_answer_settles_all_copies_of_its_text(rows, table):
    thanks = rows[:1].with_columns(text=pl.lit("asante"), truth=pl.lit("praise"), prediction=pl.lit("outage"))
    rows = pl.concat([rows, *[thanks] * 2000])
    rows.write_csv("labelled.csv")
    answers_to(pl.concat([rows[:150], thanks])).write_csv("answers.csv")
    found = table()
    assert holds(found, shares_of(rows["truth"]))
    assert found["accuracy"][0] == pytest.approx((rows["truth"] == rows["prediction"])[:150].mean() / 2)
    assert (found["share_high"] - found["share_low"]).max() < 0.08


def test_a_label_that_was_never_predicted(rows, table):
    rows.with_columns(pl.col("prediction").replace("praise", "outage")).write_csv("labelled.csv")
    assert holds(table(), shares_of(rows["truth"]))


def test_several_labels_a_row(rows, table):
    def with_south(column):
        labels = pl.concat_list(pl.col(column).replace("praise", None), pl.col("region").replace("north", None))
        return labels.list.drop_nulls().list.join(";").alias(column)

    rows = rows.with_columns(with_south("truth"), with_south("prediction"))
    rows.write_csv("labelled.csv")
    answers_to(rows[:150]).with_columns(pl.col("label").replace("", "[]")).write_csv("answers.csv")
    found = table("--checked answers.csv --random --multi-label --other none")
    assert found["label"].to_list() == ["billing", "outage", "south", "none"]
    truth = [rows["truth"].str.contains(label).mean() for label in found["label"][:3]]
    assert holds(found, [*truth, (rows["truth"] == "").mean()])
    assert found["accuracy"][0] == pytest.approx((rows["truth"] == rows["prediction"])[:150].mean())


def test_the_figures_are_those_that_the_benchmark_simulates(rows, table):
    text = np.random.default_rng(0).integers(700, size=2000)
    rows = rows[text].with_columns(rows["region"])
    rows.write_csv("labelled.csv")
    answers_to(rows[:150]).write_csv("answers.csv")
    found = table("--checked answers.csv --random --by region")

    truth, guess = (1.0 * (rows[name].to_numpy()[:, None] == LABELS) for name in ("truth", "prediction"))
    group = (rows["region"] == "south").cast(int).to_numpy()
    file = simulation.File(truth, guess, rows["confidence"].to_numpy(), group, text)
    shares, accuracy, step = simulation.summarised(file, np.arange(150))
    for column, values in zip(["share", "share_low", "share_high"], vars(shares).values(), strict=True):
        assert found[column][3:].to_numpy() == pytest.approx(values.ravel(), abs=1e-6)
    assert found["accuracy_low"][3::3].to_numpy() == pytest.approx(accuracy.low.ravel())
    assert found["threshold"][0] == step / 1000


def test_the_name_for_no_label_is_not_taken_for_a_label(rows, table, run):
    """The file was labelled elsewhere, with --multi-label --other praise --threshold 0.6."""
    decided = pl.when(pl.col("confidence") > 0.6).then("prediction")
    file = rows.with_columns(prediction=decided, guess="prediction")
    file.write_csv("labelled.csv")
    answers_to(rows[:150]).with_columns(pl.col("label").replace("praise", "[]")).write_csv("answers.csv")
    options = "--checked answers.csv --random --multi-label"
    assert "add --other praise" in run(f"labelled.csv {options} -o out.csv", fails=True)
    assert holds(table(f"{options} --other praise"), shares_of(rows["truth"]))
    assert f"left {file['prediction'].null_count()} rows undecided" in table.printed
