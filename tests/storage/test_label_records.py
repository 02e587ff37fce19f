"""The record of what an output was labelled with."""

import json
import sys
from pathlib import Path

import pytest
from project import POOL, write_csv

from parc.cli import main
from parc.storage.label_records import LabelRecord, read_record
from parc.storage.places import user_cache

MAJORITY = "--pool pool.csv --method majority"


def test_a_record_follows_the_outputs_bytes_and_holds_no_text(parc):
    write_csv(Path("in.csv"), [("hakuna mtandao", "x")], ["Comment", "prediction"])
    parc(f"in.csv {MAJORITY} --text-column comment --threshold 0.5 -o out.csv")
    Path("out.csv").rename("moved.csv")
    columns = {"prediction": "parc_prediction", "confidence": "confidence", "guess": "guess"}
    descriptions = {"billing": "billing", "outage": "outage"}
    expected = LabelRecord(descriptions, "classification", None, "Comment", None, [], columns)
    assert read_record(user_cache(), Path("moved.csv")) == expected
    (stored,) = user_cache().glob("records/*/*")
    assert "hakuna" not in stored.read_text() and POOL[0][0] not in stored.read_text()
    assert read_record(user_cache(), Path("in.csv")) is None
    for content in (json.dumps(json.loads(stored.read_text()) | {"format": 2}), "[]", "{"):
        stored.write_text(content)
        assert read_record(user_cache(), Path("moved.csv")) is None


def test_records_are_not_kept_without_a_cache_and_are_pruned_with_it(parc, monkeypatch, capfd):
    def cache(*options):
        monkeypatch.setattr(sys, "argv", ["parc", "cache", *options])
        with pytest.raises(SystemExit):
            main()
        return capfd.readouterr().out

    parc(f"in.csv {MAJORITY} --no-cache -o out.csv")
    assert not user_cache().exists()
    parc(f"in.csv {MAJORITY} -o out.csv")
    assert "  records" in cache("--prune", "--older-than", "1")
    assert "  records" not in cache("--prune") and not list(user_cache().glob("records/*"))
