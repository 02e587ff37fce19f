"""Stray quotation marks, titles and repeated headers, in files of delimited text."""

import csv
import gzip
import io

import polars as pl
import pytest

from parc.errors import ParcError
from parc.formats.file import TableFile
from parc.formats.reading import open_table


@pytest.fixture
def texts_of(tmp_path):
    def read(name, content, **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        table = open_table(TableFile(path, **options))
        return [text for chunk in table.chunks() for text in chunk.values(table.require("text"))]

    return read


def with_stray_quotes(line, middle=None):
    """A thousand rows, of which the marks would join 899."""
    texts = [f"habari {number}" for number in range(1000)]
    texts[50] = '"habari'
    texts[948] = 'habari"'
    lines = [line.format(n=number, text=text) for number, text in enumerate(texts)]
    lines[500] = middle or lines[500]
    return "".join(lines)


def written(rows, **dialect):
    stream = io.StringIO()
    csv.writer(stream, lineterminator="\n", **dialect).writerows(rows)
    return stream.getvalue()


STRAY_QUOTES = {
    "prose.csv": "id,text\n" + with_stray_quotes("{n},{text}\n", middle="500,ndio, sawa\n"),
    "wide.csv": "id,text\n" + with_stray_quotes("{n},{text}\n", middle="500,a,b,c\n"),
    "empty last cells.csv": "id,text,note\n" + with_stray_quotes("{n},{text},\n"),
    "spaced.csv": "id, text\n" + with_stray_quotes("{n}, {text}\n"),
    "double spaced.csv": "id;text\n" + with_stray_quotes("{n};{text}\n\n"),
    "one trailing tab.tsv": "id\ttext\n" + with_stray_quotes("{n}\t{text}\n", middle="500\ta\t\n"),
    "trailing tabs.tsv": "id\ttext\n" + with_stray_quotes("{n}\t{text}\t\n"),
    "trailing tab in the header.tsv": "id\ttext\t\n" + with_stray_quotes("{n}\t{text}\n"),
    "one column.tsv": "text\n" + with_stray_quotes("{text}\n"),
    "line ends.tsv": "id\ttext\r\n" + with_stray_quotes("{n}\t{text}\n"),
    "short rows.tsv": "id\ttext\tnote\n" + with_stray_quotes("{n}\t{text}\n"),
}


@pytest.mark.parametrize("name", STRAY_QUOTES)
def test_stray_quotes_never_join_rows(texts_of, name):
    with pytest.raises(ParcError, match=r"line (52|102): a quotation mark"):
        texts_of(name, STRAY_QUOTES[name])


@pytest.mark.parametrize("text", ['he said "no" twice', '"No" he said'])
@pytest.mark.parametrize("header, line", [("id\ttext\n", "{n}\t{text}\n"), ("text\n", "{text}\n")])
def test_a_tsv_that_no_quoting_program_wrote_is_read_as_it_is(texts_of, header, line, text):
    texts = texts_of("a.tsv", header + with_stray_quotes(line) + line.format(n=1000, text=text))
    assert (len(texts), texts[50], texts[-1]) == (1001, '"habari', text)


def test_a_tsv_cell_that_looks_like_rows_is_never_split(texts_of):
    items = "Items:\n1.\tmilk\n2.\tbread"
    with pytest.raises(ParcError, match="line 2: a quotation mark"):
        texts_of("a.tsv", written([["id", "text"], [1, items]], delimiter="\t"))
    texts = [items, "one\ntwo\nthree", "four\nfive\nsix"]
    assert texts_of("a.tsv", written([["id", "text"], *enumerate(texts)], delimiter="\t")) == texts


@pytest.mark.parametrize(
    "cell, warns",
    [
        ("habari\nndio,sawa\nasante,kesho", True),
        ("\n".join(["ndio, sawa"] * 30), True),
        ("\n".join(["ndio, sawa"] * 10), False),
        ("\n".join(["a line of verse,"] * 10), False),
    ],
)
def test_a_csv_cell_of_several_lines_is_kept(texts_of, caplog, cell, warns):
    assert texts_of("a.csv", written([["id", "text"], [1, cell], [2, cell]])) == [cell, cell]
    assert caplog.text.count("line 2: quotation marks join") == len(caplog.records) == warns


@pytest.mark.parametrize(
    "name, content, texts",
    [
        ("a.csv", "n,text,type,lang\n1,a,text,en\n2,b,text,id\n", ["a", "b"]),
        ("a.csv", "text\nhello\ntext,id\nbye\n", ["hello", "text,id", "bye"]),
        ("a.csv", "text\ntext,id\nbye\n", ["text,id", "bye"]),
        ("a.txt", "one\ntext\tSTOP\nthree\n", ["one", "text\tSTOP", "three"]),
        ("a.txt", "text\tSTOP\ntwo\nthree\n", ["text\tSTOP", "two", "three"]),
        ("a.txt", "one\ntwo\ntext\tSTOP\na\tb\n", ["one", "two", "text\tSTOP", "a\tb"]),
        ("piped", "one\ntext,id\nthree\n", ["one", "text,id", "three"]),
    ],
)
def test_a_data_row_is_not_the_header(texts_of, caplog, name, content, texts):
    assert texts_of(name, content) == texts
    assert not caplog.records


@pytest.mark.parametrize(
    "content",
    [
        "id,body,type,lang\n1,Hello,image,en\n2,Selamat pagi,text,id\n3,Bye,text,en\n",
        "body,type,lang\nSelamat pagi,text,id\nBye,image,en\n",
        "body,label\n\nHello,text\nBye,image\n",
        "body,type\n\nHello,text\n\nBye,image\n",
        ",type,body\na,text,Hello\nb,image,Bye\n",
        "body\nHello\ncall, text, or write\nBye\n",
    ],
)
def test_a_table_with_no_text_column_is_refused(texts_of, content):
    with pytest.raises(ParcError, match="no column 'text'"):
        texts_of("a.csv", content)


@pytest.mark.parametrize(
    "content",
    [
        "Title\ntext\na\n",
        "Title,Week 3\n\nn,text\n1,a\n",
        "Title,Week 3\n,\ntext,district\na,north\n",
        ",Title\nn,text\n1,a\n",
        "Title,,May\nn,text,district\n1,a,north\n",
    ],
)
def test_titles_are_skipped_and_named(texts_of, caplog, content):
    assert texts_of("a.csv", content) == ["a"]
    assert "skipped, from 'Title" in caplog.text


@pytest.mark.parametrize(
    "content",
    [
        'text\r\n"a, b"\r\n',
        'Title\r\ntext\r\n"a, b"\r\n',
        'Title\t\r\nWeek 3\t\r\nn\ttext\r\n1\t"a, b"\r\n',
        'Title\r\nWeek 3\r\n\r\nid\ttext\r\n1\t"a, b"\r\n',
        'n\ttext\r\n1\t"a, b"\r\n',
        'id,text\r\n1,"a, b"\r\n',
    ],
)
def test_excels_unicode_text_is_a_table(texts_of, content):
    assert texts_of("a.txt", content.encode("utf-16")) == ["a, b"]


def test_excels_unicode_text_needs_a_text_column(texts_of):
    with pytest.raises(ParcError, match="no column 'text'"):
        texts_of("a.txt", "n\tbody\r\n1\ta\r\n".encode("utf-16"))


@pytest.mark.parametrize("again", ['"id","text"', '\ufeff"id","text"', "\ufeffid,text", "ID, Text", "id,text,"])
def test_a_repeated_header_is_skipped(texts_of, again):
    assert texts_of("a.csv", f"id,text\n1,a\n{again}\n2,b\n") == ["a", "b"]


def test_a_repeated_header_of_one_column_is_known_by_its_byte_order_mark(texts_of):
    assert texts_of("a.csv", "text\na\n\ufefftext\ntext\n") == ["a", "text"]


def test_joined_files_with_their_columns_in_another_order_are_refused(texts_of):
    with pytest.raises(ParcError, match="line 3: the header is repeated"):
        texts_of("a.csv", "id,text\n1,a\ntext,id\nb,2\n")


@pytest.mark.parametrize("encoding", ["utf_8", "U8", "utf-16-le"])
def test_a_byte_order_mark_is_no_part_of_the_header(tmp_path, encoding):
    (tmp_path / "a.csv").write_text("\ufefftext\na\n", encoding=encoding)
    assert open_table(TableFile(tmp_path / "a.csv", encoding=encoding)).header == ["text"]


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "piped"])
def test_a_file_under_the_wrong_suffix_is_called_what_it_is(texts_of, name):
    book, parquet = io.BytesIO(), io.BytesIO()
    pl.DataFrame({"text": ["a"]}).write_excel(book)
    pl.DataFrame({"text": ["a"]}).write_parquet(parquet)
    for kind, content in {"gzip": gzip.compress(b"a"), "xlsx": book.getvalue(), "Parquet": parquet.getvalue()}.items():
        with pytest.raises(ParcError, match=f"{name} is .*{kind}"):
            texts_of(name, content)
