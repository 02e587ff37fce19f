"""`parc classify` with a codebook, --other and --multi-label."""

import re
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest
from project import POOL, read, spelt, write_csv
from sklearn.metrics import f1_score
from sklearn.preprocessing import MultiLabelBinarizer

from parc import Classifier
from parc.cli.data import read_data
from parc.cli.options import Options
from parc.storage.label_records import read_record
from parc.storage.places import user_cache

NAMES = ["anger", "fear", "joy"]
PROBE = "--multi-label --method probe"


def emotions(seed, count):
    """Texts whose labels show in their letters. Some have none."""
    marks = np.random.RandomState(seed).rand(count, 3) < 0.45
    parts = np.array(spelt(seed, 4, count)[0]).reshape(count, 4)
    texts = [" ".join(part[:7] for part in row[[*has, True]]) for row, has in zip(parts, marks, strict=True)]
    return texts, [[name for name, has in zip(NAMES, row, strict=True) if has] for row in marks]


TEXTS, SETS = emotions(0, 60)
QUERIES = [f"{text}." for text in emotions(1, 30)[0]]  # so that none is in the pool
GOLD = emotions(1, 30)[1]


def write_sets(name, texts, sets, form="joined"):
    if form == "lists":
        pl.DataFrame({"text": texts, "label": sets}).write_ndjson(name)
    elif form == "columns":
        rows = [(text, *(int(label in labels) for label in NAMES)) for text, labels in zip(texts, sets, strict=True)]
        write_csv(Path(name), rows, ["text", *map(str.title, NAMES)])
    else:
        write_csv(Path(name), [(text, "; ".join(labels[::-1])) for text, labels in zip(texts, sets, strict=True)])


@pytest.fixture(autouse=True)
def files(parc):
    write_sets("sets.csv", TEXTS, SETS)
    write_sets("sets.jsonl", TEXTS, SETS, "lists")
    write_sets("columns.csv", TEXTS, SETS, "columns")
    write_csv(Path("queries.csv"), [(text,) for text in [*QUERIES, ""]], ["text"])


def test_every_form_of_pool_gives_what_python_does(parc, retriever):
    matrix = MultiLabelBinarizer(classes=NAMES).fit_transform(SETS)
    same = Classifier("probe", retriever=retriever, precision="fp32").fit(TEXTS, matrix)
    expected = [";".join(np.array(NAMES)[row == 1]) for row in same.predict(QUERIES)]
    assert "" in expected and any(";" in cell for cell in expected)
    write_sets("first.csv", TEXTS[:30], SETS[:30])
    write_sets("second.jsonl", TEXTS[30:], SETS[30:], "lists")
    for pool in ("sets.csv", "sets.jsonl", "columns.csv --labels joy,anger,fear", "first.csv --pool second.jsonl"):
        parc(f"queries.csv --pool {pool} {PROBE} --probabilities -o out.csv")
        rows = read("out.csv")[:-1]
        assert [row["prediction"] for row in rows] == expected
        found = [[float(row[f"p_{name}"]) for name in NAMES] for row in rows]
        np.testing.assert_allclose(found, same.predict_proba(QUERIES), atol=1e-2)


@pytest.mark.parametrize("other", [None, "neutral"])
def test_formats_with_lists_get_lists_and_a_saved_classifier_remembers(parc, other):
    option = f"--other {other}" if other else ""
    write_sets("sets.csv", TEXTS, [labels or [other or ""] for labels in SETS])
    parc(f"queries.csv --pool sets.csv {PROBE} {option} --save kept -o out.csv")
    cells = [row["prediction"] for row in read("out.csv")[:-1]]
    assert (other or "") in cells
    for suffix in ("jsonl", "parquet", "xlsx"):
        parc(f"queries.csv --load kept -o out.{suffix}")
    lists = [cell.split(";") if cell else [] for cell in cells]
    assert pl.read_parquet("out.parquet")["prediction"].to_list() == [*lists, None]
    assert pl.read_ndjson("out.jsonl")["prediction"].to_list() == [*lists, None]
    assert [row[1] or "" for row in openpyxl.load_workbook("out.xlsx").active.values][1 : len(cells) + 1] == cells
    record = read_record(user_cache(), Path("out.xlsx"))
    assert (list(record.descriptions), record.kind, record.other) == (NAMES, "multi-label", other)
    parc(f"queries.csv --load kept --multi-label {option}")
    assert "was saved with" in parc("queries.csv --load kept --other rest", fails=True)


def test_whole_numbers_stay_integers_in_lists(parc):
    numbers = [[8 + NAMES.index(label) for label in labels] for labels in SETS]
    write_sets("sets.jsonl", TEXTS, numbers, "lists")
    parc(f"queries.csv --pool sets.jsonl {PROBE} -o out.parquet")
    assert set(pl.read_parquet("out.parquet")["prediction"].explode().drop_nulls()) == {8, 9, 10}


@pytest.mark.parametrize("name, form", [("gold.csv", "joined"), ("gold.jsonl", "lists"), ("gold.csv", "columns")])
def test_gold_labels_get_scikit_learns_f1_beside_yes_to_all(parc, name, form):
    write_sets(name, QUERIES, GOLD, form)
    printed = parc(f"{name} --pool sets.csv {PROBE} -o out.jsonl")
    binarizer = MultiLabelBinarizer(classes=NAMES)
    gold = binarizer.fit_transform(GOLD)
    predicted = binarizer.transform(pl.read_ndjson("out.jsonl")["prediction"].to_list())
    expected = [
        f1_score(gold, one, average=way) for one in (predicted, np.ones_like(gold)) for way in ("macro", "micro")
    ]
    line = next(line for line in printed.splitlines() if "yes to all" in line)
    assert re.findall(r"[\d.]+%", line) == [f"{figure:.1%}" for figure in expected] and "on 30 rows" in line


def test_a_gold_column_that_nobody_filled_in_is_not_scored(parc):
    write_sets("gold.csv", QUERIES, [[]] * len(QUERIES))
    assert "F1" not in parc(f"gold.csv --pool sets.csv {PROBE} -o out.csv")


def test_checked_rows_skip_an_empty_cell_and_take_an_empty_list(parc):
    write_csv(Path("checked.csv"), [(QUERIES[0], "Joy;anger"), (QUERIES[1], "[]"), (QUERIES[2], "")])
    parc("queries.csv --pool sets.csv --multi-label --checked checked.csv -o out.jsonl")
    found = pl.read_ndjson("out.jsonl")
    assert found["prediction"][:2].to_list() == [["anger", "joy"], []]
    assert found["checked"][:3].to_list() == [True, True, False]


@pytest.mark.parametrize(
    "pool",
    [
        "sets.csv",
        "sets.jsonl",
        "sets.csv --labels anger,fear,joy",
        "columns.csv",
        "columns.csv --labels anger,fear,joy",
        "columns.csv --labels anger,fear,joy --other none",
        "columns.csv --labels anger,fear,joy,disgust",
    ],
)
def test_several_labels_are_never_taken_for_single_classes(parc, pool):
    assert "--multi-label" in parc(f"queries.csv --pool {pool}", fails=True)


@pytest.mark.parametrize(
    "line, message",
    [
        ("--pool sets.csv --multi-label --method direct", "cannot do a multi-label task"),
        ("--labels a;b,c --multi-label", "separates a row's labels"),
        ("--labels a,b --other c;d --multi-label", "separates a row's labels"),
        ("--labels a,none --other None --multi-label", "fewer than two labels"),
        ("--pool pool.csv --other none --method vote", "fits no label"),
        ("--pool pool.csv --other=", "needs a name"),
    ],
)
def test_what_cannot_work_is_explained(parc, line, message):
    assert message in parc(f"queries.csv {line}", fails=True)


@pytest.mark.parametrize(
    "given, classes, described",
    [
        ({"pool": ["pool.csv"], "other": "None"}, ["None", "billing", "outage"], []),
        ({"pool": ["pool.csv"], "other": "OUTAGE"}, ["billing", "outage"], []),
        ({"pool": ["pool.csv"], "labels": ["billing"], "other": "outage"}, ["billing", "outage"], ["billing"]),
        ({"labels": ["none,b,a"], "other": "None"}, ["a", "b", "none"], ["b", "a"]),
        ({"labels": ["book.txt"], "other": "none"}, ["a", "none"], ["a", "none"]),
    ],
)
def test_other_is_one_class_however_it_is_given(given, classes, described):
    Path("book.txt").write_text("a: The first letter.\nnone: Greetings and spam.\n")
    found = read_data(Options(["in.csv"], **given), [])
    assert found.scheme.classes == classes and list(found.data.descriptions) == described
    assert found.data.other in classes and found.data.other.lower() == given["other"].lower()


def test_other_is_predicted_saved_and_the_same_in_python(parc, retriever):
    parc("in.csv --pool pool.csv --other none --probabilities --save kept -o out.csv")
    parc("in.csv --load kept --probabilities -o again.csv")
    rows = read("out.csv")
    same = Classifier(retriever=retriever, precision="fp32", other="none").fit(*zip(*POOL, strict=True))
    found = [[float(row[f"p_{label}"]) for label in same.classes_] for row in rows]
    np.testing.assert_allclose(found, same.predict_proba([row["text"] for row in rows]), atol=1e-4)
    assert read("again.csv") == rows and Classifier.load("kept").other == "none"


@pytest.mark.parametrize("labelled", [["billing", "outage", ""], ["billing", "", ""], ["billing"] * 3])
def test_a_codebook_goes_with_a_pool_of_any_number_of_examples(parc, retriever, labelled):
    codebook = {"billing": "charged twice", "outage": "no signal", "staff": "QZ QZ QZ JX JX"}
    Path("book.txt").write_text("".join(f"{label}: {text}\n" for label, text in codebook.items()))
    texts = [text for text, _ in POOL[:3]]
    write_csv(Path("pool.csv"), list(zip(texts, labelled, strict=True)))
    write_csv(Path("in.csv"), [(text,) for text in codebook.values()], ["text"])
    printed = parc("in.csv --pool pool.csv --labels book.txt --probabilities -o out.csv")
    rows = read("out.csv")
    assert "with auto into" in printed and "no use" not in printed
    assert np.argmax([float(row["p_staff"]) for row in rows]) == 2
    same = Classifier(retriever=retriever, precision="fp32", labels=codebook).fit(texts, labelled)
    found = [[float(row[f"p_{label}"]) for label in codebook] for row in rows]
    np.testing.assert_allclose(found, same.predict_proba(list(codebook.values())), atol=1e-4)
    assert read_record(user_cache(), Path("out.csv")).descriptions == codebook


@pytest.mark.parametrize("column, is_read", [("Definition", True), ("meaning", True), ("notes", False)])
def test_a_codebooks_descriptions_are_never_dropped_in_silence(parc, column, is_read):
    codebook = {"billing": "charged twice", "outage": "no signal"}
    write_csv(Path("book.csv"), list(codebook.items()), ["label", column])
    printed = parc("in.csv --labels book.csv -o out.csv")
    assert (read_record(user_cache(), Path("out.csv")).descriptions == codebook) == is_read
    assert ("no column 'description'" in printed) != is_read


@pytest.mark.parametrize("method, warns", [("probe", True), ("vote", True), ("auto", False)])
def test_a_label_that_the_method_cannot_learn_is_named(parc, method, warns):
    printed = parc(f"in.csv --pool pool.csv --labels billing,outage,staff --method {method} -o out.csv")
    assert ("no example of staff" in printed) == warns


def test_a_pool_of_sets_that_looks_partly_labelled_is_pointed_out(parc):
    line = f"queries.csv --pool sets.csv --labels anger,fear,joy {PROBE} -o out.csv"
    assert "no label applies" not in parc(line)
    write_sets("sets.csv", list("abcde"), [["anger"], ["fear", "joy"], [], [], []])
    assert "3 of 5 pool rows are learnt as rows that no label applies to" in parc(line)
