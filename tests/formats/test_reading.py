"""Files as people save them give their own rows, or an error that names the line and the remedy."""

import bz2
import csv
import io
import json
import random
import sys
from pathlib import Path

import numpy as np
import pandas
import polars as pl
import pytest
from project import POOL, read, write_csv

from parc import Classifier
from parc.errors import ParcError

MAJORITY = "--pool pool.csv --method majority"
DEEP = "[" * 600 + "]" * 600
PIECES = [
    "habari",
    "za leo",
    ",",
    ";",
    "|",
    "\t",
    "\n",
    '"',
    "'",
    " ",
    "text",
    "007",
    "NA",
    "é",
    "ଓଡ଼ିଆ",
    "😀",
    "\\",
    "=",
]


def csv_module(**dialect):
    def write(rows, path):
        with path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]), **dialect)
            writer.writeheader()
            writer.writerows(rows)

    return write


WRITERS = {
    "module.csv": csv_module(),
    "semicolons.csv": csv_module(delimiter=";", quoting=csv.QUOTE_ALL),
    "module.tsv": csv_module(dialect="excel-tab"),
    "pandas.csv": lambda rows, path: pandas.DataFrame(rows).to_csv(path, index=False, encoding="utf-8-sig"),
    "pandas.tsv": lambda rows, path: pandas.DataFrame(rows).to_csv(path, index=False, sep="\t"),
    "polars.csv": lambda rows, path: pl.DataFrame(rows).write_csv(path),
    "polars.jsonl": lambda rows, path: pl.DataFrame(rows).write_ndjson(path),
    "array.json": lambda rows, path: path.write_text(json.dumps(rows, indent=1)),
    "columns.json": lambda rows, path: pandas.DataFrame(rows).to_json(path),
    "polars.parquet": lambda rows, path: pl.DataFrame(rows).write_parquet(path),
    "polars.xlsx": lambda rows, path: pl.DataFrame(rows).write_excel(path),
}


@pytest.mark.parametrize("name", WRITERS)
def test_what_a_standard_writer_produces_comes_back_with_its_rows_and_cells(parc, tmp_path, name):
    for seed in range(12):
        generator = random.Random(f"{name} {seed}")
        header = generator.sample(["n", "Wilaya\n(District)", "a, b", 'the "note"'], generator.randrange(4))
        header.insert(generator.randint(0, len(header)), "text")
        rows = [
            {column: "".join(generator.sample([*generator.choices(PIECES, k=3), "x"], 4)) for column in header}
            for _ in range(generator.randint(2, 30))
        ]
        WRITERS[name](rows, tmp_path / name)
        parc(f"{name} {MAJORITY} -o out.jsonl")
        found = [json.loads(line) for line in Path("out.jsonl").read_bytes().splitlines()]
        assert [{column: row[column] for column in header} for row in found] == rows, seed


@pytest.mark.parametrize(
    "name, content, texts",
    [
        ("a.tsv", 'id\ttext\tnote\n1\t"a\tb\nc"\tx\n2\t"d\ne\tf"\ty\n', ["a\tb\nc", "d\ne\tf"]),
        ("a.tsv", 'text\tnote\r\n"a\tb\nc"\tx\r\n', ["a\tb\nc"]),
        ("a.tsv", 'id\ttext\tnote\n1\t"a" b\tx\n2\tc\n', ['"a" b', "c"]),
        ("a.csv", 'id,"Your\ncomments",text\n1,x,a\n', ["a"]),
        ("a.csv", 'id,"Name, first",text\n1,x, a\n', [" a"]),
        ("a.csv", "Feedback, week 3\nid,text\n1,a\n", ["a"]),
        ("a.csv", "Text\nid,text\n1,a\n", ["a"]),
        ("a.csv", "Week 3\n\ntext\na\n", ["a"]),
        ("a.csv", "n,text\n1,a\n\ufeffn,text\n2,b\n", ["a", "b"]),
        ("a.txt", "n\ttext\r\n1\ta, b\r\n".encode("utf-16"), ["a, b"]),
        ("a.txt", "n;text\n1;a\n2;b\n", ["a", "b"]),
        ("a.txt", "Call, text, or write\ntext\na\tb\n", ["Call, text, or write", "text", "a\tb"]),
        ("a.json", '{"text": ["a", "b"], "n": [1, 2]}', ["a", "b"]),
        ("a.jsonl", '{"text": "a", "tags": ["b"]}', ["a"]),
        ("-", "one\ntext\nthree\n", ["one", "text", "three"]),
        ("-", '[\n {"text": "a"},\n {"text": "b"}\n]', ["a", "b"]),
    ],
)
def test_each_row_is_kept(parc, monkeypatch, name, content, texts):
    given(monkeypatch, name, content)
    parc(f"{name} {MAJORITY} -o out.csv")
    assert [row["text"] for row in read("out.csv")] == texts


@pytest.mark.parametrize(
    "name, content, message",
    [
        ("a.tsv", 'id\ttext\tnote\n1\t"a\tx\n2\tb\ty\n3\tc"\tz\n4\td\n', "line 2: a quotation mark"),
        ("a.tsv", 'id\ttext\tnote\n1\t"a\n2\tb\n3\tc"\n', "line 2: a quotation mark"),
        ("a.tsv", 'text\tnote\n"a\tx\nb"\ty\n', "line 2: a quotation mark"),
        ("a.tsv", 'id\ttext\n1\t"a\nb"\n2\t"c" d\n', "line 4: a quotation mark"),
        ("a.tsv", 'id\ttext\tnote\n1\t"a\tx\n2\tb"\ty\n', "line 2: a quotation mark"),
        ("a.csv", 'id,text,note\n1,"a,x\n' + "2,b,y\n" * 4 + '3,c",z\n', "line 2: a quotation mark"),
        ("a.jsonl", '{"text": "a", "b": ' + DEEP + "}", "line 1: a value is nested"),
        ("a.json", '[{"text": "a", "b": ' + DEEP + "}]", "item 1: a value is"),
        ("a.csv", "n,type,body\n1,text,a\n2,image,b\n", "no column 'text' (found: n, type, body)"),
        ("a.csv", ",type,body\n\n0,text,a\n", "If line 3 is the header"),
        ("a.csv", "body\na\ntext\nb\n", "no column 'text'"),
        ("-", "n,type,body\n1,image,a\n2,text,b\n", "standard input has no column 'text'"),
        ("-", "n,body\n1,a\n2,b\n", "standard input has no column 'text'"),
        ("a.txt", "n\tbody\n1\ta\n2\tb\n", "no column 'text' (found: n, body)"),
        ("a.json", '{"columns": ["text"], "data": [["a"], ["b"]]}', "is one JSON object"),
        ("a.json", '["a", "b"]', "item 1: not a JSON object"),
        ("a.jsonl", '{"text": "a"}\n{"text": ["b", "c"]}', "line 2: the text is a list"),
        ("a.csv.bz2", bz2.compress(b"text\na\n"), "is compressed"),
    ],
)
def test_an_ambiguous_file_is_refused(parc, monkeypatch, name, content, message):
    given(monkeypatch, name, content)
    assert message in parc(f"{name} {MAJORITY} -o out.csv", fails=True)
    assert not Path("out.csv").exists()


def given(monkeypatch, name, content):
    content = content if isinstance(content, bytes) else content.encode()
    if name == "-":
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    else:
        Path(name).write_bytes(content)


def test_a_line_past_the_limit_is_called_that(parc):
    Path("a.csv").write_text("text\n" + "a" * (2**26 + 1))
    assert "line 2: the line is over the limit" in parc(f"a.csv {MAJORITY}", fails=True)


def test_an_input_that_is_saved_anew_during_the_fit_is_refused(parc, tmp_path, monkeypatch):
    import parc.cli.classify as command

    def save_anew(*_):
        write_csv(tmp_path / "in.csv", [("1", "another")], ["id", "text"])

    monkeypatch.setattr(command, "check_free", save_anew)
    assert "in.csv was changed while it was being read" in parc(f"in.csv {MAJORITY} --save kept -o out.csv", fails=True)
    assert not Path("out.csv").exists()


def pool_with(labels, name="pool.jsonl"):
    rows = [{"text": f"row {number}", "label": label} for number, label in enumerate(labels)]
    if name.endswith(".csv"):
        pandas.DataFrame(rows, dtype=object).to_csv(name, index=False)
    else:
        Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return [row["text"] for row in rows]


@pytest.mark.parametrize(
    "name, labels, classes, commonest",
    [
        ("pool.jsonl", [["a"], ["b"], "b"], ["a", "b"], "b"),
        ("pool.csv", [["a"], ["b"], "b"], ["a", "b"], "b"),
        ("pool.csv", ["1.0", "1.0", "1", "2", "2.0"], ["1", "2"], 1),
        ("pool.csv", ["007", "7", "7", "1.1", "1.10"], ["007", "1.1", "1.10", "7"], "7"),
        ("pool.csv", ["food, drink", "food", "food"], ["food", "food, drink"], "food"),
        ("pool.jsonl", [1, 2.0, 2], ["1", "2"], 2),
        ("pool.jsonl", ["1", "2", "2"], ["1", "2"], "2"),
        ("pool.jsonl", [True, False, True], ["False", "True"], True),
    ],
)
def test_a_pools_classes_and_their_types(parc, name, labels, classes, commonest):
    texts = pool_with(labels, name)
    parc(f"in.csv --pool {name} --method majority --probabilities --save kept -o out.jsonl")
    parc("in.csv --load kept -o again.parquet")
    found = pl.read_ndjson("out.jsonl")
    assert [column[2:] for column in found.columns if column.startswith("p_")] == classes
    for prediction in (found["prediction"][0], pl.read_parquet("again.parquet")["prediction"][0]):
        assert prediction == commonest and type(prediction) is type(commonest)
    assert len(Classifier("majority").fit(texts, labels).classes_) == len(classes)


@pytest.mark.parametrize("name", ["pool.jsonl", "pool.csv"])
@pytest.mark.parametrize("several", [["a", "b"], "a;b", "a | c", "b, a"])
def test_several_labels_are_never_one_class(parc, name, several):
    labels = ["a", "b", several]
    texts = pool_with(labels, name)
    assert "several labels" in parc(f"in.csv --pool {name}", fails=True)
    with pytest.raises(ParcError, match="line 3: .*several labels"):
        Classifier("majority").fit(texts, labels)


@pytest.mark.parametrize(
    "slip, twin", [("helth", "health"), ("sports.", "sports"), ("tehc", "tech"), ("level 3", None), ("war", None)]
)
def test_a_rare_label_is_named_with_its_likely_twin(parc, caplog, slip, twin):
    labels = ["health", "sports", "tech", "level 2"] * 4 + [slip]
    texts = pool_with(labels)
    printed = parc("in.csv --pool pool.jsonl --method majority")
    caplog.clear()
    Classifier("majority").fit(texts, labels)
    for output in (printed, caplog.text):
        assert (f"{slip!r} has 1 row" in output and f"Did you mean {twin!r}" in output) == (twin is not None)


def test_an_invisible_label_is_refused_as_an_empty_one_is(parc):
    texts = pool_with(["a", "b", "\u200b"])
    assert "line 3: the label is empty" in parc("in.csv --pool pool.jsonl --method majority", fails=True)
    with pytest.raises(ParcError, match="needs a label for every pool row"):
        Classifier("majority").fit(texts, ["a", "b", "\u200b"])


def test_the_workflow_reads_files_by_the_same_rules(project):
    rows = [f"{text}\t['{label}']" for text, label in [*POOL, ("late fee", "biling")]]
    (project.folder / "pool.txt").write_text("\r\n".join(["text\tlabel", *rows]), encoding="utf-16")
    (project.folder / "sw.json").write_text(json.dumps([{"text": "BILI NI KUBWA", "label": "billing"}]))
    project.task |= {"pool": {"en": "pool.txt"}, "test": {"sw": "sw.json"}, "labels": {}}
    project.grid["methods"] = ["majority"]
    assert "Did you mean 'billing'" in project.run().output
    assert project.predictions()["text", "prediction", "p_billing"].rows() == [("BILI NI KUBWA", "billing", 0.5)]


def test_every_pool_is_used(parc, tmp_path):
    write_csv(tmp_path / "more.csv", [(f"down {number}", "Outage") for number in range(2)])
    parc(f"in.csv {MAJORITY} --pool more.csv -o out.csv")
    assert {(row["prediction"], row["confidence"]) for row in read("out.csv")} == {("outage", "0.555556")}
    Path("bare.txt").write_text("no label\n")
    assert "bare.txt has no column 'label'" in parc(f"in.csv {MAJORITY} --pool bare.txt", fails=True)


@pytest.mark.parametrize(
    "options, message",
    [
        ("--pool pool.csv --method vote --method majority", "--method is given 2 times"),
        ("--pool pool.csv --sheet one", "--sheet is not used"),
        ("--pool pool.csv --pool-sheet one", "--pool-sheet is not used"),
        ("--labels a,b --pool-encoding cp1252", "--pool-encoding is not used"),
        ("--labels a,b --labels-sheet one", "--labels-sheet is not used"),
        ("--labels a,b --label-column gold", "no column 'gold'"),
        ("--pool pool.csv --epochs 2", "no use for --epochs"),
        ("--pool pool.csv --method majority --prefix query:", "no use for --prefix"),
        ("--pool pool.csv --labels book.txt --method vote", "no use for the labels' descriptions"),
    ],
)
def test_no_option_is_ignored_in_silence(parc, options, message):
    Path("book.txt").write_text("billing: about money\noutage: about faults\n")
    assert message in parc(f"in.csv {options} -o out.csv")


def test_rows_that_were_learnt_from_are_not_scored(parc, tmp_path, retriever, caplog):
    printed = parc("pool.csv --pool pool.csv -o out.csv")
    assert "7 labelled rows are also in the pool" in printed and "Accuracy" not in printed
    write_csv(tmp_path / "in.csv", [*POOL, ("new row", "billing")])
    assert "on 1 rows" in parc("in.csv --pool pool.csv -o out.csv")
    texts, labels = zip(*POOL, strict=True)
    Classifier(retriever=retriever).fit(texts, labels).score(texts, labels)
    assert "7 of these 7 rows were learnt from" in caplog.text


def test_python_takes_bytes_and_half_an_emoji(retriever):
    texts, labels = zip(*POOL, strict=True)
    fitted = Classifier(retriever=retriever).fit([text.encode() for text in texts], [one.encode() for one in labels])
    assert fitted.predict(np.array(texts, "S")).tolist() == list(labels)
    assert fitted.explain(["café".encode(), "cut \ud83d"])["text"].to_list() == ["café", "cut ?"]
    with pytest.raises(ParcError, match="row 2: the text is bytes that are not UTF-8"):
        fitted.predict([b"a", "café".encode("cp1252")])


@pytest.mark.parametrize(
    "X",
    [
        pandas.DataFrame({"id": ["a", "b"], "text": ["x", "y"]}),
        pl.DataFrame({"text": ["x", "y"], "district": ["a", "b"]}),
        pl.DataFrame({"body": ["x", "y"], "label": ["a", "b"]}),
        [(1, "x"), (2, "y")],
        [{"text": "x"}, {"text": "y"}],
        {"x": 1, "y": 2},
        ["x", ("y", "z")],
    ],
)
def test_python_takes_nothing_for_pairs_or_text_that_is_not(X):
    with pytest.raises(ParcError):
        Classifier("majority").fit(X, ["a", "b"])


def test_python_takes_pairs_by_their_columns_names(retriever):
    pairs = pl.DataFrame({"text": ["x", "y"], "text_b": ["p", "q"]})
    fitted = Classifier("probe", retriever=retriever).fit(pairs.rename({"text": "premise"}), ["a", "b"])
    assert fitted.explain(pairs["text_b", "text"]).equals(fitted.explain(pairs))
    with pytest.raises(TypeError, match="positional"):
        fitted.fit(pairs, ["a", "b"], [1, 2])
