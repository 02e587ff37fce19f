"""Which answers `parc summary` takes for a random sample, and how they count."""

import polars as pl
import pytest
from known_feedback import answers_to, as_review, holds, shares_of
from reviewing import command, fill_workbook

FIGURES = ["label", "share", "share_low", "share_high", "accuracy", "accuracy_low", "accuracy_high", "threshold"]


def test_a_table_needs_the_users_word(run):
    assert "add --random" in run("labelled.csv --checked answers.csv -o out.csv", fails=True)


def test_teaching_rows_and_other_files_samples_enter_no_figure(rows, table):
    expected = table()[FIGURES]
    teaching = as_review(rows[1000:1100].with_columns(truth=pl.lit("praise")), "teach")
    pl.concat([as_review(rows[:150], "random"), teaching]).write_csv("week.csv")
    rows[1500:].write_csv("earlier.csv")
    as_review(rows[1500:1600].with_columns(truth=pl.lit("spam")), "random", of="earlier.csv").write_csv("old.csv")
    for word in ("", "--random"):
        assert table(f"--checked old.csv --checked week.csv {word}")[FIGURES].equals(expected)
        assert "100 checked rows drawn from another file" in table.printed
    teaching.write_csv("teach.csv")
    assert set(table("--checked old.csv --checked teach.csv")["status"]) == {"unchecked"}


def test_answers_accumulate_and_the_later_counts(rows, table):
    expected = table()
    answers_to(rows[:100].with_columns(truth=pl.lit("praise"))).write_csv("first.csv")
    answers_to(rows[:150]).with_columns(pl.col("label").str.to_uppercase()).write_csv("second.csv")
    assert table("--checked first.csv --checked second.csv --checked second.csv --random").equals(expected)


def test_skipped_rows_may_have_any_label(rows, table):
    """The speaker cannot read the south, where all is praise."""
    is_south = pl.col("region") == "south"
    rows = rows.with_columns(truth=pl.when(is_south).then(pl.lit("praise")).otherwise("truth"))
    as_review(rows[:150].with_columns(truth=pl.when(~is_south).then("truth")), "random").write_csv("answers.csv")
    found = table("--checked answers.csv --by region")
    assert "with no answer" in table.printed
    assert holds(found.filter(region="(all)"), shares_of(rows["truth"]))
    assert found["accuracy_low"][0] < (rows["truth"] == rows["prediction"]).mean()
    assert found.filter(region="south")["status", "share_low", "share_high"].unique().rows() == [
        ("no checked row", 0, 1)
    ]
    assert found.filter(region="north")["share_high"].max() < 0.7


def learnt(rows):
    """As parc classify --checked answers.csv writes them."""
    checked = pl.int_range(pl.len()) < 150
    return rows.with_columns(
        prediction=pl.when(checked).then("truth").otherwise("prediction"),
        confidence=pl.when(checked).then(1.0).otherwise("confidence"),
        guess="prediction",
        guess_confidence="confidence",
        checked=checked,
    )


def test_checked_rows_count_by_their_held_out_guess(rows, table, run):
    expected = table()[FIGURES]
    learnt(rows).write_csv("labelled.csv")
    assert table()[FIGURES].equals(expected)
    assert "Use --by guess" in run("labelled.csv --checked answers.csv --random --by prediction -o out.csv", fails=True)


@pytest.mark.parametrize(
    "lost",
    [
        ["guess", "guess_confidence"],
        ["guess", "guess_confidence", "checked"],
        ["guess", "guess_confidence", "checked", "confidence"],
        "pool",
    ],
)
def test_a_persons_label_is_never_taken_for_the_classifiers(rows, table, lost):
    file = learnt(rows)
    if lost == "pool":
        similarity = pl.when("checked").then(1.0).otherwise(0.6)
        file = file.select("text", "prediction", confidence="guess_confidence", nearest_similarity=similarity)
    else:
        file = file.drop(lost)
    file.write_csv("labelled.csv")
    found = table()
    assert found["share"].to_list() == pytest.approx(shares_of(rows["truth"][:150]))
    assert found["accuracy"][0] is found["threshold"][0] is None
    assert "accuracy cannot be measured" in table.printed


def test_a_sample_that_cannot_be_random_is_pointed_out(rows, table):
    table()
    assert "warning" not in table.printed
    answers_to(rows.sort("confidence")[:150]).write_csv("answers.csv")
    table()
    assert "far more than a random sample would" in table.printed


def test_a_reviews_workbook_is_a_sample_also_after_a_second_round(rows, table, capfd):
    truth = dict(rows["text", "truth"].rows())
    given = []
    for name in ("first.xlsx", "second.xlsx"):
        command(capfd, "review", "labelled.csv", "--rows", 60, "--teach", 20, *given, "-o", name)
        given += ["--checked", fill_workbook(name, truth.get)]
    found = table(" ".join(given))
    assert 80 <= found["checked_rows"][0] < 90  # the second draw may come upon rows that the first chose to teach
    assert f"the {120 - found['checked_rows'][0]} rows chosen to teach" in table.printed
    assert "warning" not in table.printed


def test_an_edited_file_of_answers_lets_no_teaching_row_or_old_sample_in(rows, table, run):
    expected = table()[FIGURES]
    week = pl.concat([as_review(rows[:150], "Random "), as_review(rows[1000:1100], "TEACH")])
    week.rename(str.title).write_csv("week.csv")
    rows[1500:].write_csv("earlier.csv")
    as_review(rows[1500:1600], "random", of="earlier.csv").drop("keys").write_csv("old.csv")
    assert table("--checked week.csv")[FIGURES].equals(expected)
    assert table("--checked week.csv --checked old.csv --random")[FIGURES].equals(expected)
    week.drop("sample").write_csv("week.csv")
    assert "as the speaker sent it" in run("labelled.csv --checked week.csv --random -o out.csv", fails=True)
