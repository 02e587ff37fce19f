from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest
from lxml import html
from reviewing import command, fill_workbook
from simulated import simulation

from parc.formats.file import TableFile
from parc.review.answers import as_keys
from parc.review.labelled import Labelled

LABELS = np.array(["billing", "outage", "praise"])
FIGURES = ["label", "share", "share_low", "share_high", "accuracy", "accuracy_low", "accuracy_high", "threshold"]


def feedback(rows=2000, seed=0):
    """A classifier that says billing of many rows that are not, and is less sure of those."""
    random = np.random.default_rng(seed)
    truth = random.choice(3, rows, p=[0.22, 0.48, 0.3])
    errs = random.random(rows) < 0.27
    return pl.DataFrame(
        {
            "text": [f"ujumbe {seed} {row}" for row in range(rows)],
            "region": random.choice(["north", "south"], rows),
            "truth": LABELS[truth],
            "prediction": LABELS[np.where(errs, 0, truth)],
            "confidence": np.where(errs, random.uniform(0.34, 0.6, rows), random.uniform(0.5, 0.99, rows)).round(4),
        }
    )


def answers_to(rows):
    return rows.select("text", label="truth")


def as_review(rows, sample, of="labelled.csv"):
    """The rows as the review page would give them back."""
    labelled = Labelled(TableFile(Path(of)))
    keys = dict(pl.concat(labelled.batches()).select("text", "key").rows())
    stated = pl.Series("keys", [as_keys([keys[text]]) for text in rows["text"]])
    return answers_to(rows).with_columns(
        stated, sample=pl.lit(sample), drawn_from=pl.lit(labelled.identity), parc_answers=1
    )


@pytest.fixture
def rows(tmp_path, monkeypatch):
    """They are in labelled.csv, and the first 150, which are as random as any, in answers.csv."""
    monkeypatch.chdir(tmp_path)
    rows = feedback()
    rows.write_csv("labelled.csv")
    answers_to(rows[:150]).write_csv("answers.csv")
    return rows


@pytest.fixture
def run(rows, capfd):
    return lambda line, fails=False: command(capfd, "summary", *line.split(), fails=fails)


@pytest.fixture
def table(run):
    def table(options="--checked answers.csv --random", file="labelled.csv"):
        table.printed = run(f"{file} {options} -o out.parquet")
        return pl.read_parquet("out.parquet")

    return table


def shares_of(labels):
    return [(labels == label).mean() for label in LABELS]


def holds(found, truth):
    return ((found["share_low"] <= pl.Series(truth)) & (pl.Series(truth) <= found["share_high"])).all()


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


def test_a_file_with_no_label_at_all_is_refused(rows, run):
    rows.with_columns(prediction=None).write_csv("labelled.csv")
    assert "with --labels" in run("labelled.csv --multi-label -o page.html", fails=True)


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


@pytest.mark.parametrize(
    ("cells", "groups"),
    [
        (["North", "north ", "North", "", "(blank)", "(all)"], ["((all))", "(all)", "(blank)", "North", "((blank))"]),
        (["10", "9", "9", "9.0", "-1", "0.5"], ["(all)", "-1", "0.5", "9", "10"]),
        (["week 10", "week 9"], ["(all)", "week 9", "week 10"]),
        (["2026-03-02T08:00:00Z", "2026-03-02 17:30", "2026-03-01"], ["(all)", "2026-03-01", "2026-03-02"]),
        (["1/4/2026", "31/3/2026 9:00"], ["(all)", "31/3/2026", "1/4/2026"]),
    ],
)
def test_groups_as_people_type_them(rows, table, cells, groups):
    rows.with_columns(region=np.resize(cells, 2000)).write_csv("labelled.csv")
    assert table("--by region")["region"].unique(maintain_order=True).to_list() == groups


def test_each_column_has_its_own_groups(rows, table):
    overall = table()
    rows = rows.with_columns(
        label=pl.when(pl.int_range(pl.len()) < 1900).then(pl.lit("early")).otherwise(pl.lit("late"))
    )
    rows.write_csv("labelled.csv")
    found = table("--checked answers.csv --random --by region --by label")
    assert found[:3].drop("region", "label_group").equals(overall)
    assert found.group_by("region", "label_group").agg(pl.sum("share"))["share"].to_list() == pytest.approx([1] * 5)
    for (region,), part in rows.group_by("region"):
        group = found.filter(region=region)
        checked = part.join(rows[:150], on="text", how="semi")
        assert group["rows", "checked_rows"].row(0) == (len(part), len(checked))
        assert group["accuracy"][0] == pytest.approx((checked["truth"] == checked["prediction"]).mean())
        assert group["share"].to_list() == pytest.approx(shares_of(part["truth"]), abs=0.1)
    late = found.filter(label_group="late")
    assert late["status", "share_low", "share_high", "accuracy"].unique().rows() == [("no checked row", 0, 1, None)]


def test_several_sheets(rows, table):
    book = openpyxl.Workbook()
    for (region,), part in rows[:400].group_by("region", maintain_order=True):
        sheet = book.create_sheet(region)
        for row in [part.columns, *part.rows()]:
            sheet.append(row)
    book.save("labelled.xlsx")
    rows[:400].write_csv("labelled.csv")
    expected = table("--checked answers.csv --random --by region").rename({"region": "sheet"})
    assert table("--checked answers.csv --random --by sheet", "labelled.xlsx").equals(expected)


def test_a_sample_that_cannot_be_random_is_pointed_out(rows, table):
    table()
    assert "warning" not in table.printed
    answers_to(rows.sort("confidence")[:150]).write_csv("answers.csv")
    table()
    assert "far more than a random sample would" in table.printed


def test_users_text_stays_text(rows, run):
    markup = '<script>alert(1)</script></svg><img src="x">{{ 7 * 7 }}'
    awkward = {"north": markup, "south": "=1+1", "praise": "<b>x</b>", "outage": "@SUM(A1)"}
    rows = rows.with_columns(pl.col("region", "truth", "prediction").replace(awkward)).rename({"region": "<i>"})
    rows.write_csv("labelled.csv")
    answers_to(rows[:150]).write_csv("answers.csv")
    for output in ("page.html", "out.csv", "out.xlsx"):
        run(f"labelled.csv --checked answers.csv --random --by <i> -o {output}")
    page = html.parse("page.html").getroot()
    assert not page.xpath("//script | //img | //i | //link | //*[@src or @href]")
    assert {markup, "<b>x</b>", "<i>"} <= {name.text_content() for name in page.iter("bdi")}
    assert "ujumbe" not in page.text_content()
    assert {"'=1+1", "'@SUM(A1)"} <= {cell for row in pl.read_csv("out.csv").rows() for cell in row}
    cells = [cell for row in openpyxl.load_workbook("out.xlsx").active for cell in row]
    assert {cell.data_type for cell in cells if cell.value in ("=1+1", "@SUM(A1)")} == {"s"}


def test_the_page_draws_the_tables_figures(table, run):
    found = table().sort("share", descending=True)
    run("labelled.csv --checked answers.csv --random -o page.html")
    plot = html.parse("page.html").find(".//table")
    axis = float(plot.findall(".//thead//div/span")[-1].text.removesuffix("%"))
    for row, figures in zip(plot.findall("tbody/tr"), found.iter_rows(named=True), strict=True):
        interval = row.find(".//line[@class='interval']")
        drawn = [row.find(".//rect").get("width"), interval.get("x1"), interval.get("x2")]
        expected = [figures["share"], figures["share_low"], figures["share_high"]]
        assert [float(place[:-1]) * axis / 1e4 for place in drawn] == pytest.approx(expected, abs=1e-4)
        assert (row.findtext(".//bdi"), row.findtext(".//b")) == (figures["label"], f"{figures['share']:.0%}")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--by text -o out.csv", "over 1,000 different values"),
        ("--by county -o out.csv", "no column 'county'"),
        ("--checked review.html -o out.csv", "press Save answers"),
        ("--accuracy 90 -o out.csv", "such as 0.9"),
        ("-o out.pdf", "Cannot write .pdf"),
        ("-o labelled.csv", "would overwrite"),
        ("--checked answers.csv --random -o answers.csv", "would overwrite"),
        ("--checked other.csv --random -o out.csv", "Only 5 of the 55 texts of other.csv"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(run, tmp_path, line, message):
    answers_to(pl.concat([feedback(50, seed=1), feedback(5)])).write_csv("other.csv")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert message in run(f"labelled.csv {line}", fails=True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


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


def test_a_speakers_answers_are_never_overwritten(rows, run):
    as_review(rows[:150], "random").write_csv("week.csv")
    before = Path("week.csv").read_bytes()
    assert "would be lost" in run("labelled.csv -o week.csv", fails=True)
    assert Path("week.csv").read_bytes() == before
    for output in ("out.csv", "out.xlsx", "out.parquet", "out.json", "out.html") * 2:
        assert "answers to a parc review" in run(f"labelled.csv -o {output}")
