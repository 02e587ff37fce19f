import hashlib
import json
import random
import unicodedata
from collections import Counter

import openpyxl
import polars as pl
import pytest
from servers import serving

from parc.datasets import languages
from parc.datasets.catalog import catalog
from parc.datasets.public import READERS, fetch
from parc.datasets.reader import RowReader
from parc.datasets.rows import make_rows, sample
from parc.errors import ParcError
from parc.formats.file import TableFile

ROWS = [("007", 'He said "no", twice', "bad"), ("8", "null", "NA"), ("9", "café; open", "bad")]
QUOTED = '007,"He said ""no"", twice",bad\n8,null,NA\n9,café; open,bad\n'


def read_rows(path, labels=None, **options):
    return RowReader.open(TableFile(path, **options)).read_all(labels)


def read(path, content, labels=None, **options):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_rows(path, labels, **options)


@pytest.mark.parametrize(
    "name, content",
    [
        ("a.csv", "id,text,label\n" + QUOTED),
        ("a.CSV", "\ufeffID, Text ,LABEL\r\n" + QUOTED.replace("\n", "\r\n") + ",,\r\n\r\n"),
        ("a.csv", 'Week 3;;\n;;\nid;text;label\n007;"He said ""no"", twice";bad\n8;null;NA\n\n9;"café; open";Bad \n'),
        ("a.csv", 'sep=|\nid|text|label|\n007|"He said ""no"", twice"|bad|\n8|null|NA|\n9|café; open|bad|'),
        ("a.csv", 'id, text, label\n007, "He said ""no"", twice", bad\n8, null, NA\n9, café; open, bad'),
        ("a.csv", unicodedata.normalize("NFD", "id,text,label\r" + QUOTED.replace("\n", "\r"))),
        ("a.tsv", "id\ttext\tlabel\n" + "".join("\t".join(row) + "\n" for row in ROWS)),
        ("a.tsv", 'id\ttext\tlabel\n007\t"He said ""no"", twice"\tbad\n8\tnull\tNA\n9\tcafé; open\tbad'),
        ("a.jsonl", "\n\n".join(json.dumps(dict(zip(["id", "Text", "label"], row, strict=True))) for row in ROWS)),
    ],
)
def test_files_as_people_save_them_give_the_same_rows(tmp_path, name, content):
    assert read(tmp_path / name, content)["id", "text", "label"].rows() == ROWS


def test_parquet_and_workbooks(tmp_path):
    pl.DataFrame(ROWS, ["id", "text", "label"], orient="row").write_parquet(tmp_path / "a.parquet")
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("rows")
    for row in [["Week 3"], [], ["ID", "Text", "Label"], ROWS[0], [8, *ROWS[1][1:]], [], [9.0, *ROWS[2][1:]]]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    for name in ("a.parquet", "a.xlsx"):
        assert read_rows(tmp_path / name)["id", "text", "label"].rows() == ROWS
    book.copy_worksheet(sheet)
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(ParcError, match="several sheets"):
        read_rows(tmp_path / "a.xlsx")
    assert len(read_rows(tmp_path / "a.xlsx", sheet="Rows")) == 3


@pytest.mark.parametrize(
    "name, content, texts",
    [
        ("a.tsv", 'text\tlabel\n"Stop\ta\nhe "said" so\ta\nand left"\tb\n', ['"Stop', 'he "said" so', 'and left"']),
        ("a.tsv", 'text\tlabel\n"Stop" he said\ta\n', ['"Stop" he said']),
        ("a.tsv", 'text\tlabel\n"two\nlines"\ta\n', ["two\nlines"]),
        ("a.csv", 'text\none, two; three\n"four, five"\n', ["one, two; three", "four, five"]),
        ("a.jsonl", '{"text": "cut \\ud83d"}\n{"text": "\\ud83d\\ude00"}', ["cut ?", "😀"]),
        ("a.txt", 'text,label\n\n"a",\tb\n', ["text,label", None, '"a",\tb']),
    ],
)
def test_no_row_is_swallowed_or_split(tmp_path, name, content, texts):
    assert read(tmp_path / name, content)["text"].to_list() == texts


@pytest.mark.parametrize(
    "name, content, message",
    [
        (
            "a.csv",
            "text,label\na,good\n\nb,goood\n",
            r"a.csv, line 4: the label 'goood' is not one of the task's \(bad, good\)",
        ),
        ("a.csv", "id,text\n1,a\n1,b\n", "line 3: the id '1' is used twice"),
        ("a.csv", "body,label\na,good\n", "no column 'text' .found: body, label"),
        ("a.csv", "text,Text\na,b\n", "2 columns named 'text'"),
        ("a.csv", "text,label\nhello, world,good\n", "line 2: there are more cells"),
        ("a.csv", 'text,label\na,good\n"open,good\nb,bad\n', "line 3: a quotation mark"),
        ("a.csv", "text\ncafé\n".encode("cp1252"), "not UTF-8.*`encoding:`"),
        ("a.csv", "", "is empty"),
        ("a.csv", "text,label\n", "no rows"),
        ("a.csv", "text\n" + "a" * 1_000_001, "line 2: the text is over the limit"),
        ("a.jsonl", '{"text": "a"}\n[1]\n', "line 2: not a JSON object"),
        ("a.parquet", "text", "not a readable Parquet"),
        ("a.xlsx", "text", "not a readable xlsx"),
        ("a.xls", "text", "Save it as"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_files_get_a_message_that_names_the_cause(tmp_path, name, content, message):
    with pytest.raises(ParcError, match=message):
        read(tmp_path / name, content, ["bad", "good"])


def test_a_named_encoding_is_used(tmp_path):
    assert read(tmp_path / "a.csv", "text\ncafé\n".encode("cp1252"), encoding="cp1252")["text"][0] == "café"


@pytest.mark.parametrize("seed", range(5))
def test_samples_are_stratified_and_nested(seed):
    labels = sorted(random.Random(seed).choices("abc", [6, 3, 1], k=300))
    rows, before = make_rows(["x"] * 300, label=labels), set()
    for size in (1, 10, 57, 200, 300):
        drawn = sample(rows, size, str(seed))
        assert len(drawn) == size and before <= (before := set(drawn["id"]))
        for label, count in Counter(labels).items():
            assert abs((drawn["label"] == label).sum() - count * size / 300) <= 1.5


def test_the_papers_formats(tmp_path):
    files = {
        "neg": "_" * 26 + "\nbad\n" + "_" * 26 + "\nthe last\u2028one",
        "pos": "_" * 26 + "\ngood\n",
        "news": '"Quoted start\t1\nతె\u200cలు\t3',
        "pairs": "a\tb\t0\n\nc\td\t2\n\n",
        "indexed": "1\tC\tD\n",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content, encoding="utf-8")

    def rows(reader, *names):
        return READERS[reader](*(tmp_path / name for name in names))["id", "text", "text_b", "label"].rows()

    assert [row[1::2] for row in rows("reviews", "neg", "pos")] == [
        ("bad", "negative"),
        ("the last\u2028one", "negative"),
        ("good", "positive"),
    ]
    assert rows("ag_news", "news") == [("1", '"Quoted start', None, "sports"), ("2", "తె\u200cలు", None, "tech")]
    assert rows("xnli", "pairs") == [("1", "a", "b", "entailment"), ("2", "c", "d", "contradiction")]
    assert rows("indexed", "indexed", "pairs") == [("2", "C", "D", "contradiction")]


def test_downloads_are_checked_and_kept():
    checksum = hashlib.sha256(b"right").hexdigest()
    with serving(
        lambda fields: {"/a.txt": (200, "right"), "/b.txt": (200, "wrong")}.get(fields["path"], (404, ""))
    ) as server:
        sources = {"set": server.url}
        path = fetch("set/a.txt", checksum, sources)
        assert fetch("set/a.txt", checksum, sources) == path and len(server.requests) == 1
        path.write_text("damaged")
        assert fetch("set/a.txt", checksum, sources).read_text() == "right"
        for name, message in {"b": "does not match its checksum", "c": "Cannot download"}.items():
            with pytest.raises(ParcError, match=message):
                fetch(f"set/{name}.txt", checksum, sources)


def test_one_table_maps_every_kind_of_code():
    assert {languages.canonical_code(name) for name in ("jv", "jw", "jav", "jav_Latn", "Javanese", "jv-human")} == {
        "jv"
    }
    assert [languages.find(code).google for code in ("jv", "zh", "he", "tl")] == ["jw", "zh-CN", "iw", "tl"]
    assert [languages.find(code).iso3 for code in ("sw", "mn", "uz", "ta", "tl")] == ["swa", "mon", "uzb", "tam", "tgl"]
    tests = [language for split, language in catalog("sib200") if split == "test"]
    assert len({languages.find(language).code for language in tests}) == 205
