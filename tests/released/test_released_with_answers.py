"""A classifier that release 0.1.0 saved takes checked rows, and is then saved in the present format."""

import polars as pl
import pytest
import released_data as data
from released_files import unpack

from parc import Classifier


@pytest.mark.parametrize(
    "name", ["python-auto", "python-described", "command-auto-unlabeled", "python-auto-tuned-pairs"]
)
def test_a_released_classifier_takes_checked_rows(parc, tmp_path, name):
    unpack("saved", tmp_path)
    data.write_files(tmp_path)
    folder = f"classifiers/{name}"
    file = "pair-test.csv" if "pairs" in name else "test.csv"
    classes = Classifier.load(folder).classes_.tolist()[:2]
    pl.read_csv(file).head(2).with_columns(label=pl.Series(classes)).write_csv("checked.csv")
    parc(f"{file} --ignore-gold --load {folder} --checked checked.csv --save {folder} -o first.csv")
    parc(f"{file} --ignore-gold --load {folder} -o out.csv")
    found = pl.read_csv("out.csv")
    assert found["prediction"][:2].to_list() == classes and found["checked"].sum() == 2
    assert found.equals(pl.read_csv("first.csv"))
