"""Several files or sheets in one run of `parc classify`."""

import stat
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from project import POOL, read, write_csv

from parc.estimators.fitted import FittedMethod
from parc.storage.label_records import read_record
from parc.storage.places import user_cache

VOTE = "--pool pool.csv --method vote -k 1"
SHEETS = {"North": POOL[:2], "South": POOL[2:5]}  # a row that is in the pool gets its label from the vote


@pytest.fixture(autouse=True)
def inputs(parc):
    write_csv(Path("a.csv"), [("01", POOL[0][0]), ("02", POOL[1][0])], ["id", "text"])
    pl.DataFrame({"stars": [4], "Text": [POOL[3][0]]}).write_ndjson("b.jsonl")
    book = openpyxl.Workbook()
    book.active.title = "Notes"
    book.active.append(["Week 3"])
    book.create_sheet("North").append(["text"])
    book.create_sheet("South").append(["Feedback from the south"])
    book["South"].append(["n", "Text", "confidence"])
    for text, _ in SHEETS["North"]:
        book["North"].append([text])
    for number, (text, _) in enumerate(SHEETS["South"]):
        book["South"].append([number, text, "=1+1"])
    book.create_sheet("Old").append(["text"])
    book["Old"].sheet_state = "hidden"
    book.save("book.xlsx")


def labels(rows):
    return [label for _, label in rows]


def test_a_folder_gets_what_each_file_would_get_alone_from_one_fit(parc, monkeypatch):
    Path("c.txt").write_text("no signal\n")
    for name, output in (("a.csv", "a.csv"), ("b.jsonl", "b.jsonl"), ("c.txt", "c.tsv")):
        parc(f"{name} {VOTE} -o alone/{output}")
    fits = []
    fit = FittedMethod.fit
    monkeypatch.setattr(FittedMethod, "fit", lambda *arguments: fits.append(1) or fit(*arguments))
    Path("b.jsonl").chmod(0o600)
    assert "Labelled 4 rows" in parc(f"a.csv b.jsonl c.txt {VOTE} -o out")
    assert len(fits) == 1
    assert {path.name: path.read_text() for path in Path("out").iterdir()} == {
        path.name: path.read_text() for path in Path("alone").iterdir()
    }
    modes = [stat.S_IMODE(Path(name).stat().st_mode) for name in ("out/a.csv", "a.csv", "out/b.jsonl")]
    assert modes[0] == modes[1] and modes[2] == 0o600
    parc(f"a.csv {VOTE} -o one/ --format parquet")
    assert pl.read_parquet("one/a.parquet")["prediction"].to_list() == labels(POOL[:2])


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_one_table_has_every_column_and_names_each_rows_source(parc, suffix):
    parc(f"a.csv b.jsonl book.xlsx --all-sheets {VOTE} -o all.{suffix}")
    if suffix == "xlsx":
        header, *rows = openpyxl.load_workbook("all.xlsx").active.values
        found = pl.DataFrame(rows, list(header), orient="row")
    elif suffix == "csv":
        found = pl.read_csv("all.csv", schema_overrides={"id": pl.String})
    else:
        found = {"jsonl": pl.read_ndjson, "parquet": pl.read_parquet}[suffix](f"all.{suffix}")
    assert found.columns[:8] == ["id", "text", "stars", "n", "confidence", "source", "prediction", "parc_confidence"]
    assert found["text", "prediction"].rows() == [*POOL[:2], POOL[3], *POOL[:5]]
    assert (
        found["source"].to_list() == ["a.csv"] * 2 + ["b.jsonl"] + ["book.xlsx: North"] * 2 + ["book.xlsx: South"] * 3
    )
    assert found["id", "stars", "n"].rows()[1:3] == [("02", None, None), (None, 4, None)]
    record = read_record(user_cache(), Path(f"all.{suffix}"))
    assert (record.columns["source"], record.columns["confidence"], record.sheets) == ("source", "parc_confidence", [])


def test_columns_of_different_types_are_joined_without_loss(parc):
    pl.DataFrame({"text": ["a"], "x": pl.Series([1], dtype=pl.Int8), "y": [1], "z": [1]}).write_parquet("one.parquet")
    pl.DataFrame({"text": ["b"], "x": [2**60 + 1], "y": [0.5], "z": ["007"]}).write_parquet("two.parquet")
    parc(f"one.parquet two.parquet {VOTE} -o all.parquet")
    assert pl.read_parquet("all.parquet")["x", "y", "z"].rows() == [(1, 1.0, "1"), (2**60 + 1, 0.5, "007")]


@pytest.mark.parametrize("chosen", ["--all-sheets", "--sheet north --sheet South --sheet North"])
def test_a_workbook_gets_our_columns_on_each_chosen_sheet(parc, chosen):
    printed = parc(f"book.xlsx {chosen} {VOTE} -o out.xlsx")
    assert ("are skipped: Notes" in printed) == (chosen == "--all-sheets")
    book = openpyxl.load_workbook("out.xlsx")
    assert [row[:2] for row in book["North"].values] == [("text", "prediction"), *SHEETS["North"]]
    assert [(row[1], row[3]) for row in book["South"].values][1:] == [("Text", "prediction"), *SHEETS["South"]]
    assert book["South"]["C3"].value == "=1+1" and book["North"]["C1"].value == "parc_confidence"
    assert list(book["Notes"].values) == [("Week 3",)] and list(book["Old"].values) == [("text",)]
    assert read_record(user_cache(), Path("out.xlsx")).sheets == ["North", "South"]
    parc(f"book.xlsx {chosen} {VOTE} -o out.csv")
    assert [row["source"] for row in read("out.csv")] == ["North"] * 2 + ["South"] * 3


def test_gold_labels_are_scored_over_all_inputs(parc):
    write_csv(Path("a.csv"), [("a", "billing"), ("b", "outage")])
    write_csv(Path("b.csv"), [("c", "billing"), ("d", "billing")])
    assert "Accuracy 75.0%" in parc("a.csv b.csv in.csv --pool pool.csv --method majority -o out/")


@pytest.mark.parametrize(
    "line, message",
    [
        ("book.xlsx -o out.xlsx", "or take all with --all-sheets"),
        ("book.xlsx --sheet North --sheet Notes -o out.xlsx", "book.xlsx (sheet Notes) has no column 'text'"),
        ("book.xlsx --sheet North --all-sheets", "but not both"),
        ("a.csv missing.csv -o out", "missing.csv does not exist"),
        ("a.csv gold.csv -o out", "gold.csv, line 2"),
        ("a.csv ./a.csv -o all.csv", "the same file"),
        ("a.csv more/A.csv -o out", "would both be"),
        ("a.csv b.jsonl -o .", "would overwrite the input"),
        ("a.csv b.jsonl -o b.jsonl", "would overwrite the input"),
        ("a.csv b.jsonl -o in.csv/", "is a file, not a folder"),
        ("a.csv -o more", "is a folder"),
        ("a.csv --checked in.csv gold.csv", "--checked takes one value"),
    ],
)
def test_all_inputs_are_checked_before_the_fit(parc, tmp_path, monkeypatch, line, message):
    write_csv(Path("gold.csv"), [("a", "unheard of")])
    write_csv(Path("more/A.csv"), [("a",)], ["text"])
    monkeypatch.setattr(FittedMethod, "fit", lambda *_: pytest.fail("it was fitted"))
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    assert message in parc(f"{line} --pool pool.csv", fails=True)
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


def test_no_output_appears_unless_all_do(parc, monkeypatch):
    predict = FittedMethod.predict

    def fail_on_the_second(self, rows):
        if len(rows) == 1:
            raise OSError(28, "No space left on device")
        return predict(self, rows)

    monkeypatch.setattr(FittedMethod, "predict", fail_on_the_second)
    assert "No space" in parc(f"a.csv b.jsonl {VOTE} -o out", fails=True)
    assert not list(Path("out").iterdir())


def test_a_text_that_looks_like_a_workbooks_xml_stays_text(parc):
    texts = ["<r>a & b</r>", "<r><t>x</t></r>"]
    write_csv(Path("a.csv"), [(text,) for text in texts], ["text"])
    parc(f"a.csv {VOTE} -o out.xlsx")
    assert [row[0] for row in openpyxl.load_workbook("out.xlsx").active.values][1:] == texts
