import datetime
import hashlib

import numpy as np
import openpyxl
import polars as pl
import pyarrow as pa
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from reviewing import write_labelled

from parc.errors import ParcError
from parc.formats.file import TableFile
from parc.review import columns
from parc.review.keys import lots, scrambled, text_keys
from parc.review.labelled import Labelled
from parc.storage.label_records import LabelRecord

TEXTS = ["bili ni kubwa", 'a "b",\nc', "کمرہ گندا تھا", "007", "null", "tab\there"]


def read(path, *names, encoding=None, **options):
    labelled = Labelled(TableFile(path, encoding=encoding), **options)
    return labelled, pl.concat(labelled.batches(names))


@pytest.fixture
def table(monkeypatch):
    monkeypatch.setattr(columns, "BLOCK_BYTES", 4096)
    monkeypatch.setattr(columns, "BATCH_ROWS", 1024)
    places = range(1500)
    return pl.DataFrame(
        {
            "text": [f"{TEXTS[at % 6]} {at}" if at % 50 else None for at in places],
            "week": [at % 4 for at in places],
            "prediction": [at % 3 if at % 50 else None for at in places],
            "confidence": [(at % 11) / 10 if at % 50 else None for at in places],
        }
    )


def save(table, path):
    writers = {
        ".csv": table.write_csv,
        ".tsv": lambda path: table.write_csv(path, separator="\t"),
        ".jsonl": table.write_ndjson,
        ".json": table.write_json,
        ".parquet": table.write_parquet,
        ".xlsx": lambda path: table.write_excel(path, column_formats={"week": "General", "prediction": "General"}),
    }
    writers[path.suffix](path)
    return path


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".jsonl", ".json", ".parquet", ".xlsx"])
def test_every_format_gives_the_same_rows_and_identity(table, tmp_path, suffix):
    labelled, rows = read(save(table, tmp_path / f"out{suffix}"), "Week")
    expected = table.drop_nulls("text").cast({"week": pl.String, "prediction": pl.String})
    assert rows.select("text", "column Week", "prediction", "confidence").rows() == expected.rows()
    assert rows["row"].to_list() == list(range(1470)) and rows["guess"].equals(rows["prediction"], check_names=False)
    assert sorted(labelled.codebook.classes) == ["0", "1", "2"]
    assert (labelled.parts[0].reader.quick is not None) == (suffix != ".json")
    assert labelled.identity == read(save(table.reverse(), tmp_path / "sorted.parquet"))[0].identity
    assert labelled.identity != read(save(table[:-1], tmp_path / "shorter.parquet"))[0].identity


def test_a_file_as_it_was_written_needs_no_careful_reading(table, tmp_path, monkeypatch):
    monkeypatch.setattr(columns, "open_table", None)
    for suffix in (".csv", ".tsv", ".jsonl"):
        assert len(read(save(table, tmp_path / f"out{suffix}"))[1]) == 1470


def test_the_careful_reader_takes_over_where_a_file_turns_irregular(table, tmp_path):
    _, clean = read(save(table, tmp_path / "clean.csv"))
    (tmp_path / "joined.csv").write_text(table[:1200].write_csv() + ",,,\n" + table[1200:].write_csv())
    (tmp_path / "short.csv").write_text(table[:1200].write_csv() + ",\n" + table[1200:].write_csv(include_header=False))
    (tmp_path / "titled.csv").write_text("Week 12\n\n" + table.write_csv(separator=";", decimal_comma=True))
    (tmp_path / "nan.jsonl").write_text(table[:1200].write_ndjson() + '{"text": NaN}\n' + table[1200:].write_ndjson())
    for name in ("joined.csv", "short.csv", "titled.csv", "nan.jsonl"):
        assert read(tmp_path / name)[1].equals(clean), name


def bold(text):
    return TextBlock(InlineFont(b=True), text)


ODD_CELLS = {
    "nothing": lambda sheet: None,
    "an error": lambda sheet: sheet.cell(3, 1, "#N/A"),
    "an escaped character": lambda sheet: sheet.cell(3, 1, "a_x000D_b _x005F_x0041_"),
    "a formula": lambda sheet: sheet.cell(3, 1, "=this is no formula"),
    "a code": lambda sheet: setattr(sheet.cell(3, 2, 501), "number_format", "00000"),
    "a date": lambda sheet: sheet.cell(3, 2, datetime.date(2026, 1, 2)),
    "a far cell": lambda sheet: sheet.cell(1, 16_000, "note"),
    "a second header": lambda sheet: sheet.append(["text", "town", "prediction", "confidence"]),
    "a header in capitals": lambda sheet: sheet.append(["Text", "Town", "Prediction", "Confidence"]),
    "a space between runs": lambda sheet: sheet.cell(3, 1, CellRichText(bold("very"), " ", bold("bad"))),
    "other escapes": lambda sheet: sheet.cell(3, 1, "_x00e9_ _xD83D__xDE00_ x005F_y"),
    "a label that is a code": lambda sheet: setattr(sheet.cell(3, 3), "number_format", "00"),
    "an empty first column": lambda sheet: sheet.insert_cols(1),
    "empty rows on top": lambda sheet: sheet.insert_rows(1, 2),
}


@pytest.mark.parametrize("odd", ODD_CELLS)
def test_the_quick_reader_of_workbooks_agrees_with_the_careful_one(tmp_path, monkeypatch, odd):
    book = openpyxl.Workbook()
    book.active.append(["text", "town", "prediction", "confidence"])
    for at, text in enumerate(TEXTS):
        book.active.append([text, " Kisumu", at % 2, 0.5])
    ODD_CELLS[odd](book.active)
    book.save(path := tmp_path / "out.xlsx")
    with monkeypatch.context() as patch:
        if odd == "nothing":
            patch.setattr(columns, "_frame_of", None)
        _, quickly = read(path, "town")
    monkeypatch.setattr(columns, "bare_rows", lambda *_, **__: None)
    assert quickly.equals(read(path, "town")[1])


def test_labels_that_are_kept_hold_on_to_no_text(tmp_path):
    rows = pl.select(
        text=pl.int_range(20_000).cast(pl.String).str.zfill(200), prediction=pl.lit("science and technology")
    )
    rows.write_csv(tmp_path / "out.csv")
    before = pa.total_allocated_bytes()
    kept = [batch["guess"][:1] for batch in Labelled(TableFile(tmp_path / "out.csv")).batches()]
    assert kept and pa.total_allocated_bytes() - before < 1e6


def test_a_damaged_parquet_file_is_named(table, tmp_path):
    content = bytearray(save(table, tmp_path / "out.parquet").read_bytes())
    content[10:200] = bytes(190)
    (tmp_path / "out.parquet").write_bytes(content)
    with pytest.raises(ParcError, match="not a readable Parquet file"):
        read(tmp_path / "out.parquet")


def test_a_stray_quotation_mark_swallows_no_rows_quietly(tmp_path):
    lines = ["text,prediction,confidence", '"stray,a,0.5', *["plain,b,0.5"] * 8, 'end",a,0.5']
    (tmp_path / "out.csv").write_text("\n".join(lines))
    with pytest.raises(ParcError, match="line 2: a quotation mark"):
        read(tmp_path / "out.csv")


def test_a_tsv_with_no_quoting_keeps_its_quotation_marks(tmp_path):
    (tmp_path / "out.tsv").write_text('text\tprediction\n"No" he said\ta\n')
    assert read(tmp_path / "out.tsv")[1]["text"].to_list() == ['"No" he said']


def test_our_columns_are_told_from_the_users(tmp_path):
    header = "text,guess,checked,prediction,confidence,parc_prediction,parc_confidence"
    (tmp_path / "out.csv").write_text(f"{header}\none,mine,TRUE,old,0.1,new,90%\n")
    _, rows = read(tmp_path / "out.csv")
    assert rows.select("prediction", "guess", "confidence", "checked").rows() == [("new", "new", 0.9, False)]


def test_a_checked_row_has_no_guess_unless_one_was_held_out(tmp_path):
    given = {"prediction": ["a", "a", None], "confidence": [1, 1, 0.4], "checked": [True, True, False]}
    path = write_labelled(tmp_path / "out.csv", TEXTS[:3], **given)
    assert read(path)[1]["guess"].to_list() == [None, None, None]
    write_labelled(path, TEXTS[:3], **given, guess=["b", "a", "b"], guess_confidence=[0.6, None, 0.4])
    assert read(path)[1]["guess"].to_list() == ["b", None, "b"]


def test_several_labels_are_noticed_and_an_empty_cell_is_none_of_them(tmp_path):
    given = {"prediction": ["joy;Fear", "joy", None, None], "guess": ["fear;joy", "joy", None, "joy"]}
    labelled, rows = read(write_labelled(tmp_path / "out.csv", TEXTS[:4], **given))
    assert labelled.codebook.multi_label and labelled.codebook.classes == ["Fear", "joy"]
    assert rows["prediction"].to_list() == ["Fear;joy", "joy", "", None]


@pytest.mark.parametrize("suffix", [".jsonl", ".parquet"])
def test_several_labels_may_be_lists(tmp_path, suffix):
    sets = [["joy", "fear"], [], ["joy"], ["none"]]
    table = pl.DataFrame({"text": TEXTS[:4], "prediction": sets, "confidence": 0.5})
    labelled, rows = read(save(table, tmp_path / f"out{suffix}"), other="none")
    assert labelled.codebook.multi_label and rows["prediction"].to_list() == ["fear;joy", "", "joy", ""]
    printed = write_labelled(tmp_path / "out.csv", TEXTS[:4], prediction=sets)
    assert read(printed, other="none")[1]["prediction"].equals(rows["prediction"])


def test_the_codebook_comes_from_the_user_the_record_or_the_columns(tmp_path):
    path = write_labelled(tmp_path / "out.csv", TEXTS[:2], prediction=["A", "'+ve"])
    ours = {name: name for name in ("prediction", "confidence")}
    record = LabelRecord({"a": "The first.", "+ve": "+ve", "c": "c"}, "classification", None, "text", None, [], ours)
    labelled, rows = read(path, record=record)
    assert labelled.codebook.classes == ["a", "+ve", "c"] and rows["prediction"].to_list() == ["a", "+ve"]
    codebook = read(path, record=record, descriptions={"a": "a", "+ve": "Good."}, other="rest")[0].codebook
    assert [codebook.description(label) for label in codebook.classes] == ["The first.", "Good.", None]
    write_labelled(path, TEXTS[:1], prediction=["a"], p_a=[0.7], p_never=[0.3])
    assert read(path)[0].codebook.classes == ["a", "never"]


def test_all_labelled_sheets_are_read(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["text"])
    book.active.append(["not labelled"])
    for title in ("sw", "ur"):
        sheet = book.create_sheet(title)
        sheet.append(["text", "prediction", "confidence"])
        sheet.append([f"in {title}", "a", 1])
    book.save(tmp_path / "out.xlsx")
    _, rows = read(tmp_path / "out.xlsx", "sheet")
    assert rows.select("row", "text", "column sheet").rows() == [(0, "in sw", "sw"), (1, "in ur", "ur")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,label\none,a\n", "no column 'prediction'"),
        ("text,prediction,confidence\n", "no row with a text and a prediction"),
        ("text,prediction,confidence\none,a,high\n", "'high', which is no number from 0 to 1"),
        ("comment,prediction,confidence\none,a,1\n", "no column 'text'"),
        ("text,prediction\n" + "".join(f"one,l{at}\n" for at in range(1001)), "over 1,000 different labels"),
    ],
    ids=range(5),
)
def test_other_files_are_refused(tmp_path, content, message):
    (tmp_path / "out.csv").write_text(content)
    with pytest.raises(ParcError, match=message):
        read(tmp_path / "out.csv")


def test_keys_survive_other_formats_and_never_change():
    texts = pl.Series(["=é\nb", " '=e\u0301\r\nb ", "=e\nb"])
    keys = text_keys(texts, pl.Series([None] * 3, dtype=pl.String))
    assert keys[0] == keys[1] != keys[2]
    assert keys[0] == int.from_bytes(hashlib.blake2b("=é\nb".encode(), digest_size=8).digest(), "little")
    assert scrambled(np.zeros(1, np.uint64))[0] == 0xE220A8397B1DCDAF  # SplitMix64's first number
    assert lots(pl.DataFrame({"key": keys[:2], "row": [0, 1]})).n_unique() == 2
