"""What `parc summary` writes, and what it refuses to."""

from pathlib import Path

import openpyxl
import polars as pl
import pytest
from known_feedback import answers_to, as_review, feedback
from lxml import html


def test_a_file_with_no_label_at_all_is_refused(rows, run):
    rows.with_columns(prediction=None).write_csv("labelled.csv")
    assert "with --labels" in run("labelled.csv --multi-label -o page.html", fails=True)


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


def test_a_speakers_answers_are_never_overwritten(rows, run):
    as_review(rows[:150], "random").write_csv("week.csv")
    before = Path("week.csv").read_bytes()
    assert "would be lost" in run("labelled.csv -o week.csv", fails=True)
    assert Path("week.csv").read_bytes() == before
    for output in ("out.csv", "out.xlsx", "out.parquet", "out.json", "out.html") * 2:
        assert "answers to a parc review" in run(f"labelled.csv -o {output}")
