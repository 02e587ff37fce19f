"""Any number of labels a row, as people save them."""

import json

import numpy as np
import openpyxl
import polars as pl
import pytest
from project import write_csv

from parc.datasets.catalog import catalog
from parc.datasets.label_sets import classes_in, with_label_sets
from parc.datasets.labels import with_labels
from parc.datasets.public import read_public
from parc.datasets.reader import RowReader
from parc.datasets.rows import make_rows, sample
from parc.errors import ParcError
from parc.formats.file import TableFile

CLASSES = ["café", "health", "sports"]
SETS = [["sports", "health"], ["café"], [], ["health", "café", "sports"], ["sports"]]
EXPECTED = ["health;sports", "café", "", "café;health;sports", "sports"]
CELLS = {
    "semicolons": ";".join,
    "spaced": lambda labels: "; ".join(labels).upper() + ";" * bool(labels),
    "commas": ", ".join,
    "bars": "|".join,
    "lines": "\n".join,
    "json": json.dumps,
    "python": str,
    "tuple": lambda labels: str(tuple(labels)),
    "set": lambda labels: str(set(labels)),
    "numpy": lambda labels: str(np.array(labels)),
    "unquoted": lambda labels: f"[{', '.join(labels)}]",
    "postgres": lambda labels: f"{{{','.join(labels)}}}",
}


def rows_with(cells):
    return make_rows(["text"] * len(cells), label=cells).with_row_index("line", 1)


def spelt(cells, classes=None, **options):
    return with_label_sets(rows_with(cells), classes, "pool", **options)["label"].to_list()


def read(path, classes=CLASSES, labelled=False, **options):
    reader = RowReader.open(TableFile(path)).multi_label(classes, **options)
    return reader.read_all(classes, labelled)["label"].to_list()


@pytest.mark.parametrize("style", CELLS)
def test_every_way_to_write_a_cell_gives_the_same_sets(style):
    cells = [CELLS[style](labels) for labels in SETS]
    assert spelt(cells, CLASSES) == EXPECTED
    assert [cell.lower() for cell in spelt(cells)] == EXPECTED


def test_labels_take_the_order_and_spelling_of_the_classes_or_else_their_commonest():
    assert spelt(["2.0;10", "10;10"], ["2", "10"]) == ["2;10", "10"]
    assert spelt(["1,0", "1"], ["0", "1"]) == ["0;1", "1"]
    found = spelt(["Sports;health", "sports", "HEALTH;sports", "health"])
    assert found == ["health;sports", "sports", "health;sports", "health"]
    assert classes_in(pl.Series([*found, "", None])) == ["health", "sports"]


def test_a_comma_may_be_part_of_a_label():
    assert spelt(["food, drink;travel", "travel", "food, drink"]) == ["food, drink;travel", "travel", "food, drink"]
    assert spelt(["food, drink", "travel"]) == ["food, drink", "travel"]
    assert spelt(["a, b", "b, a"], ["a", "a, b", "b"]) == ["a, b", "a;b"]


def test_an_empty_cell_is_no_label_unless_it_is_to_be_skipped():
    cells = ["a", None, "\u200b", "[]", "None", "b"]
    assert spelt(cells, other="none") == ["a", "", "", "", "", "b"]
    assert spelt(cells, ["a", "b"], other="none", skip_empty=True) == ["a", None, None, "", "", "b"]
    no_text = make_rows([None], label=[None]).with_row_index("line", 1)
    assert with_label_sets(no_text, ["a", "b"], "pool")["label"].to_list() == [None]


@pytest.mark.parametrize(
    "cell, message",
    [
        ("a;c", "has 'c', which is not one of the task's"),
        ("a;none", "says that no label applies"),
        ("[0, 1, 1]", "row of 0s and 1s"),
        ("1;0;0", "row of 0s and 1s"),
        ('["a;b"]', "within a name"),
        ('{"a": 1, "b": 0}', "not a plain list"),
    ],
)
def test_a_bad_cell_is_refused_with_its_line(cell, message):
    with pytest.raises(ParcError, match=f"pool, line 2: .*{message}"):
        spelt(["a", cell, "b"], ["a", "b"], other="none")


@pytest.mark.parametrize("classes", [None, ["a", "b", "c", "d"]])
@pytest.mark.parametrize("cell", ["a;b", "c;d", "a; b", '["a", "c"]', "b, a"])
def test_several_labels_are_never_one_class_and_the_error_names_the_way(tmp_path, cell, classes):
    with pytest.raises(ParcError, match="line 3: .*several labels.* --multi-label"):
        with_labels(rows_with(["a", "b", cell]), classes, "pool")
    path = write_csv(tmp_path / "pool.csv", [("x", "a"), ("y", "b"), ("z", cell)])
    with pytest.raises(ParcError, match="line 4: .*`kind: multi-label`"):
        RowReader.open(TableFile(path)).read_all(classes)


def test_a_semicolon_in_prose_or_in_a_listed_label_is_one_class():
    for labels, classes in [(["Health; safety", "R&amp;D"], None), (["a;b", "a"], ["a", "a;b"])]:
        assert with_labels(rows_with(labels), classes, "pool")["label"].to_list() == labels


def flagged(yes, no):
    return [(f"row {at}", *(yes if label in labels else no for label in CLASSES)) for at, labels in enumerate(SETS)]


@pytest.mark.parametrize(
    "yes, no",
    [
        ("1", "0"),
        ("1.0", "0.0"),
        ("1,0", "0,0"),
        ("1.00E+00", "0e0"),
        ("TRUE", "FALSE"),
        ("Yes ", "no"),
        ("X", None),
        ("✓", "-"),
    ],
)
def test_a_column_for_each_label(tmp_path, yes, no):
    path = write_csv(tmp_path / "pool.csv", flagged(yes, no), ["text", "Café ", "HEALTH", "sports"])
    assert read(path) == EXPECTED
    assert read(path, [*CLASSES, "none"], other="none") == EXPECTED
    assert read(path, skip_empty=True)[2] == (None if no is None else "")


@pytest.mark.parametrize("yes, no", [(True, False), (1, 0), (1.0, None)])
def test_typed_formats(tmp_path, yes, no):
    table = pl.DataFrame(flagged(yes, no), ["text", *CLASSES], orient="row")
    table.write_parquet(tmp_path / "columns.parquet")
    table.write_ndjson(tmp_path / "columns.jsonl")
    lists = table.select("text", label=pl.Series(SETS))
    lists.write_parquet(tmp_path / "lists.parquet")
    lists.write_ndjson(tmp_path / "lists.jsonl")
    workbook = openpyxl.Workbook()
    for row in [["Week 3"], [], table.columns, *table.rows()]:
        workbook.active.append(row)
    workbook.save(tmp_path / "columns.xlsx")
    for name in ("columns.parquet", "columns.jsonl", "columns.xlsx", "lists.parquet", "lists.jsonl"):
        assert read(tmp_path / name) == EXPECTED, name


def test_columns_that_cannot_be_read_say_why(tmp_path):
    path = write_csv(tmp_path / "pool.csv", flagged("1", "0"), ["text", "café", "helth", "sports"])
    with pytest.raises(ParcError, match="column for the label 'café', and none for 'health'"):
        read(path)
    write_csv(path, flagged("2", "0"), ["text", *CLASSES])
    with pytest.raises(ParcError, match="line 3: the column 'café' has '2'"):
        read(path)
    with pytest.raises(ParcError, match="has no column 'label'.* 0/1 column"):
        read(path, None, labelled=True)


def test_a_file_with_no_labels_is_not_one_to_which_none_apply(tmp_path):
    path = write_csv(tmp_path / "in.csv", [("a", "football"), ("b", "chess")], ["text", "sports"])
    assert read(path) == [None, None]
    path.write_text("text,label\na,\nb,\n")
    assert read(path) == [None, None]


def test_a_sample_draws_rare_sets_as_often_as_common_ones():
    labels = ["a"] * 50 + [""] * 30 + [f"a;{number}" for number in range(20)]
    rows = make_rows(["text"] * 100).with_columns(label=pl.Series(labels))
    samples = [sample(rows, 20, f"salt {number}", label_sets=True) for number in range(100)]
    assert pl.concat(samples)["label"].str.contains(";").mean() == pytest.approx(0.2, abs=0.03)
    assert set(sample(rows, 10, "salt 0", label_sets=True)["id"]) < set(samples[0]["id"])


def test_brighter_is_read_without_the_emotion_that_english_lacks(tmp_path):
    part = catalog("brighter-dev")["test", "sw"]
    (path,) = [tmp_path / name for name in part.files]
    path.parent.mkdir(parents=True)
    path.write_text('id,text,anger,disgust,fear,joy,sadness,surprise\na,"Loo, la!",1,1,0,0,0,1\nb,Ptu,0,1,0,0,0,0\n')
    assert read_public(part, tmp_path)["text", "label"].rows() == [("Loo, la!", "anger;surprise"), ("Ptu", "")]
    path.write_text("id,text,anger,disgust,fear,joy,sadness,surprise\na,Loo,,,,,,\n")
    with pytest.raises(ParcError, match="neither 0 nor 1"):
        read_public(part, tmp_path)
