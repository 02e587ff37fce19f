"""Which cells of a label column are one class."""

import polars as pl
import pytest

from parc.datasets.labels import with_labels
from parc.errors import ParcError
from parc.tasks.classification import Classification


def spelt(labels, classes=None):
    rows = pl.DataFrame({"label": labels, "line": range(1, len(labels) + 1)})
    return with_labels(rows, classes, "pool")["label"].to_list()


@pytest.mark.parametrize(
    "cell",
    ["[sports, health]", "('a','b')", "(a, b)", "{'a': 1}", '{"a": 1}', "{a, b}", "[true,false]", 'c("a", "b")'],
)
def test_a_collection_is_several_labels_unless_it_is_listed(cell):
    with pytest.raises(ParcError, match="line 2: .* is several labels"):
        spelt(["x", cell])
    assert spelt(["x", cell], ["x", cell]) == ["x", cell]


def test_brackets_alone_make_no_collection():
    labels = ["[deleted]", "(other)", "(1)", "(0, 5]", "[5, 9)", "food (hot, cold)", "(a) one, (b) two"]
    assert spelt(labels) == labels
    assert spelt(["('a',)", "b"]) == ["a", "b"]


@pytest.mark.parametrize("twins", [["0.5", "0.50"], ["0.5", ".5"], ["1", "+1"], ["-2,5", "-2,50"], ["0.1", "0.100"]])
def test_equal_numbers_are_one_label(twins):
    assert len(set(spelt(twins))) == 1
    assert spelt(twins, twins) == twins == Classification(twins).classes  # as a stored classifier may have them


@pytest.mark.parametrize("pair", [["1.1", "1.10"], ["1.5", "1.500"], ["1", "1,000"], ["-1", "+1"], ["07", "7"]])
def test_codes_stay_apart(pair):
    assert spelt(pair) == pair


def test_an_invisible_label_is_empty():
    assert spelt(["a", "\u200b", "\u200d\ufeff", '["\u200b"]']) == ["a", None, None, None]
