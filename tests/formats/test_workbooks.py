"""A workbook is read as its user sees it, and comes back as that workbook with our columns added."""

import datetime as dt
import random
import zipfile
from pathlib import Path

import openpyxl
import polars as pl
import pytest
import xlsxwriter
from project import POOL, read

from parc.formats.file import TableFile
from parc.formats.reading import open_table

MAJORITY = "--pool pool.csv --method majority"
HEADER = ["Phone", "Secret", "Text", "Zip", "Day", "Time", "Length"]


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rows_of(path):
    return [row for chunk in open_table(TableFile(path)).chunks() for row in chunk.rows()]


@pytest.fixture
def survey(parc):
    with xlsxwriter.Workbook("in.xlsx") as book:
        book.add_worksheet("Read me").write("A1", "About this survey")
        sheet = book.add_worksheet("Replies")
        sheet.merge_range("A1:J1", "Week 3", book.add_format({"bold": True}))
        sheet.write_row("A3", HEADER, book.add_format({"bold": True}))
        for row, text in enumerate(["bili ni kubwa", "one\rtwo"], 3):
            sheet.write(row, 0, 8031234567, book.add_format({"num_format": "00000000000"}))
            sheet.write_row(row, 1, ["private", text])
            sheet.write(row, 3, 501, book.add_format({"num_format": "00000"}))
            sheet.write(row, 4, dt.date(2024, 5, 1), book.add_format({"num_format": "dd/mm/yyyy"}))
            sheet.write(row, 5, dt.time(9, 30), book.add_format({"num_format": "hh:mm"}))
            sheet.write_formula(row, 6, f"=LEN(C{row + 1})", None, len(text))
            sheet.write_blank(row, 7, None, book.add_format({"border": 1}))
        sheet.write_row("B7", ["private"])
        sheet.write_formula("C7", '=IF(A7="","",A7)', None, "")
        sheet.write_row("B8", ["private"])
        sheet.write_formula("C8", "=NA()", None, "#N/A")
        sheet.write_comment("C4", "Ask again")
        sheet.write_url("A1", "https://example.org", string="Week 3")
        sheet.autofilter("A3:G8")
        sheet.set_column("B:B", None, None, {"hidden": True})
        sheet.set_column("H:XFD", None, None, {"hidden": True})
        sheet.set_row(4, None, None, {"hidden": True})


def test_a_workbook_comes_back_whole_with_our_columns(parc, survey):
    parc(f"in.xlsx {MAJORITY} -o out.xlsx")
    before, after = parts("in.xlsx"), parts("out.xlsx")
    assert [name for name in before if before[name] != after[name]] == ["xl/worksheets/sheet2.xml"]
    for values in (True, False):
        old, new = (openpyxl.load_workbook(name, data_only=values)["Replies"] for name in ("in.xlsx", "out.xlsx"))
        for cell in (cell for row in old["A1:G8"] for cell in row):
            copy = new[cell.coordinate]
            assert (copy.value, copy.number_format, copy.font.b) == (cell.value, cell.number_format, cell.font.b)
    assert [cell.value for cell in new["H"]] == [None, None, "prediction", "billing", "billing", None, None, None]
    assert new["I4"].value == pytest.approx(4 / 7, abs=1e-6) and new["H3"].font.b
    assert [new.column_dimensions[letter].hidden for letter in "BHJ"] == [True, False, True]
    assert new.row_dimensions[5].hidden and new.auto_filter.ref == "A3:I8"
    assert new["C4"].comment.text == "Ask again" and new["A1"].hyperlink.target == "https://example.org"
    assert next(openpyxl.load_workbook("out.xlsx", read_only=True)["Replies"].iter_rows(4, 4))[7].value == "billing"


def test_other_formats_get_what_the_user_sees(parc, survey):
    printed = parc(f"in.xlsx {MAJORITY} -o out.csv")
    assert "left out: 'Secret'" in printed and "2 of 4 rows have no text" in printed
    assert "private" not in Path("out.csv").read_text()
    rows = read("out.csv")
    assert list(rows[1].values())[:6] == ["08031234567", "one\rtwo", "00501", "2024-05-01", "09:30:00", "7"]
    assert [(row["Text"], row["prediction"]) for row in rows[2:]] == [("", ""), ("#N/A", "")]
    parc(f"in.xlsx {MAJORITY} -o out.parquet")
    assert pl.read_parquet("out.parquet").row(0)[2:5] == ("00501", dt.date(2024, 5, 1), dt.time(9, 30))


def test_a_range_formatted_as_a_table_grows_and_text_stays_text(parc):
    pl.DataFrame({"n": [1, 2], "text": ["a", "b"]}).write_excel("in.xlsx", position="B2")
    parc("in.xlsx --labels =1+1,=2+2 -o out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx").active
    (table,) = sheet.tables.values()
    assert table.ref == table.autoFilter.ref == "B2:E4"
    assert table.column_names == [cell.value for cell in sheet[2][1:]] == ["n", "text", "prediction", "confidence"]
    assert sheet["D3"].data_type == "s" and sheet["D3"].value in ("=1+1", "=2+2")


def test_nothing_beside_the_table_is_replaced(parc):
    book = openpyxl.Workbook()
    for row in (["text", "Prediction"], ["=) habari za leo", "mine", None, "=1+1"]):
        book.active.append(row)
    book.save("in.xlsx")
    printed = parc(f"in.xlsx {MAJORITY} -o out.xlsx")
    assert "The new ones are in 'parc_prediction'" in printed and "no saved value" in printed
    assert [row[:5] for row in openpyxl.load_workbook("out.xlsx").active.values] == [
        ("text", "Prediction", None, None, "parc_prediction"),
        ("=) habari za leo", "mine", None, "=1+1", "billing"),
    ]


def test_macros_stay_only_in_a_workbook_that_may_have_them(parc):
    Path("macros.bin").write_bytes(b"macros")
    with xlsxwriter.Workbook("in.xlsm") as book:
        book.add_worksheet().write_column("A1", ["text", "a"])
        book.add_vba_project("macros.bin")
    for name in ("out.xlsm", "out.xlsx"):
        parc(f"in.xlsm {MAJORITY} -o {name}")
        assert openpyxl.load_workbook(name).active["B2"].value == "billing"
    assert parts("out.xlsm")["xl/vbaProject.bin"] == b"macros"
    assert not any(b"macroEnabled" in part or b"vbaProject.bin" in part for part in parts("out.xlsx").values())


def test_too_many_columns_for_a_sheet_are_refused(parc):
    Path("in.csv").write_text("text" + "".join(f",c{number}" for number in range(16_382)) + "\na\n")
    assert "16,384 columns" in parc(f"in.csv {MAJORITY} -o out.xlsx", fails=True)


def test_a_codebooks_sheet_can_be_chosen(parc):
    book = openpyxl.Workbook()
    for row in [("text", "label"), *POOL]:
        book.active.append(row)
    codes = book.create_sheet("Codes")
    for row in [("label", "description"), ("x", "nimelipa mara mbili"), ("y", "hakuna mtandao")]:
        codes.append(row)
    book.save("book.xlsx")
    assert "choose one with --labels-sheet" in parc("in.csv --labels book.xlsx", fails=True)
    parc("in.csv --labels book.xlsx --labels-sheet codes -o out.csv")
    assert [row["prediction"] for row in read("out.csv")[:2]] == ["x", "y"]


@pytest.mark.parametrize("damage", ["cut", "flipped"])
def test_a_damaged_workbook_gets_a_message(parc, damage):
    generator = random.Random(0)
    pl.DataFrame({"text": [str(generator.random()) for _ in range(3000)]}).write_excel("in.xlsx")
    if damage == "cut":
        whole = parts("in.xlsx")
        with zipfile.ZipFile("in.xlsx", "w") as archive:
            for name, part in whole.items():
                archive.writestr(name, part[:-500] if name.endswith("sheet1.xml") else part)
    else:
        content = bytearray(Path("in.xlsx").read_bytes())
        content[content.index(b"sheet1.xml") + 20_000] ^= 0xFF
        Path("in.xlsx").write_bytes(content)
    assert "not a readable xlsx workbook" in parc(f"in.xlsx {MAJORITY} -o out.xlsx", fails=True)


@pytest.mark.parametrize("part", ["xl/drawings/vmlDrawing1.vml", "xl/comments1.xml"])
def test_damage_that_reading_skips_is_found_before_the_fit(parc, survey, part):
    with zipfile.ZipFile("in.xlsx") as archive:
        start = archive.getinfo(part).header_offset
    content = bytearray(Path("in.xlsx").read_bytes())
    content[start + 150] ^= 0xFF
    Path("in.xlsx").write_bytes(content)
    assert "Save it again" in parc(f"in.xlsx {MAJORITY} --save kept -o out.xlsx", fails=True)
    assert not Path("kept").exists()
    parc(f"in.xlsx {MAJORITY} -o out.csv")


@pytest.mark.parametrize(
    "number_format, number, shown",
    [
        ("00000;@", 501, "00501"),
        ("00000_)", 501, "00501"),
        ("[$-409]00000", 501, "00501"),
        ("[Blue]00000;[Red]-00000", 501, "00501"),
        ("[<=99999]00000;00000-0000", 501, "00501"),
        ("[<=99999]00000;00000-0000", 5011234, "00501-1234"),
        ("+254 000 000000", 712345678, "+254 712 345678"),
        ("00000", 0, "00000"),
        ("0", 0, 0),
        ("+0;-0;0", 5, 5),
        ("[$€-407]00000", 501, 501),
        ("0.00", 5, 5),
        ("#,##0_);(#,##0)", 501, 501),
    ],
)
def test_a_code_keeps_the_zeros_that_its_format_gives_it(tmp_path, number_format, number, shown):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "text")
        sheet.write("A2", number, book.add_format({"num_format": number_format}))
    assert rows_of(tmp_path / "a.xlsx") == [(shown,)]


def test_a_formula_that_was_never_calculated_gets_a_warning(tmp_path, caplog):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet().write_column("A1", ["text", "a", "=A2", "=) habari za leo"])
    assert rows_of(tmp_path / "a.xlsx") == [("a",), (0,), ("=) habari za leo",)]
    assert "such as A3 are read as 0" in caplog.text


def test_a_totals_row_is_not_data(parc):
    pl.DataFrame({"text": ["a", "b"], "n": [1, 2]}).write_excel("in.xlsx", column_totals=True)
    assert rows_of(Path("in.xlsx")) == [("a", 1), ("b", 2)]
    parc(f"in.xlsx {MAJORITY} -o out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert [cell.value for cell in sheet["C"]] == ["prediction", "billing", "billing", None]


@pytest.mark.parametrize("corner", ["A3", "B3", "B4"])
@pytest.mark.parametrize("header", [["text"], ["n", "text"]])
def test_a_title_in_b2_is_skipped(tmp_path, corner, header):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("B2", "Week 3")
        sheet.write_row(corner, header)
        sheet.write_row(f"{corner[0]}{int(corner[1]) + 1}", ["a"] * len(header))
    assert [row[-1] for row in rows_of(tmp_path / "a.xlsx")] == ["a"]


def test_a_note_beside_the_table_is_not_read_and_is_kept(parc):
    book = openpyxl.Workbook()
    for row in (["text"], ["a", None, "check this"], [None, None, "and this"], ["b"]):
        book.active.append(row)
    book.save("in.xlsx")
    assert rows_of(Path("in.xlsx")) == [("a",), ("b",)]
    assert "such as C2 are beside the table" in parc(f"in.xlsx {MAJORITY} -o out.xlsx")
    assert list(openpyxl.load_workbook("out.xlsx").active.values)[1][:4] == ("a", None, "check this", "billing")
