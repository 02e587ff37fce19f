"""An output loses nothing, exposes nothing, and replaces nothing that it should not."""

import codecs
import json
import os
import signal
import stat
import subprocess
import sys
import time
from pathlib import Path

import pandas
import pytest
from project import POOL, spelt, write_csv

from parc import Classifier

MAJORITY = "--pool pool.csv --method majority"
COMMAND = [sys.executable, "-m", "parc", "classify"]


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def test_json_is_valid_and_an_array_stays_one(parc):
    Path("in.json").write_text('[{"text": "a", "x": NaN, "y": [-Infinity, {"z": NaN}]}]')
    for name in ("out.jsonl", "out.json"):
        parc(f"in.json {MAJORITY} -o {name}")
    row = json.loads(Path("out.jsonl").read_text())
    assert (row["x"], row["y"]) == (None, [None, {"z": None}]) and json.loads(Path("out.json").read_text()) == [row]


@pytest.mark.parametrize("index", [pandas.Index(["x", "y"], name="key"), pandas.RangeIndex(10, 14, 2), [7, 3]])
def test_a_pandas_index_survives(parc, index):
    frame = pandas.DataFrame({"text": ["a", "b"], "kind": pandas.Categorical(["p", "q"])}, index)
    frame.to_parquet("in.parquet")
    parc(f"in.parquet {MAJORITY} -o out.parquet")
    pandas.testing.assert_frame_equal(
        pandas.read_parquet("out.parquet").drop(columns=["prediction", "confidence"]), frame
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_csv_has_a_byte_order_mark_if_its_input_had(parc, encoding):
    Path("in.csv").write_text("text\ncafé\n", encoding)
    parc(f"in.csv {MAJORITY} -o out.csv")
    assert Path("out.csv").read_bytes().startswith(codecs.BOM_UTF8) == (encoding != "utf-8")


def test_an_output_is_no_more_readable_than_what_it_replaces_or_quotes(parc):
    parc(f"in.csv {MAJORITY} -o out.csv")
    assert mode("out.csv") == mode("in.csv")
    for kept in (0o600, 0o664):
        Path("out.csv").chmod(kept)
        parc(f"in.csv {MAJORITY} -o out.csv")
        assert mode("out.csv") == kept
    Path("out.csv").chmod(0o444)
    assert "is read-only" in parc(f"in.csv {MAJORITY} -o out.csv", fails=True)
    Path("in.csv").chmod(0o600)
    parc(f"in.csv {MAJORITY} -o new.xlsx")
    assert mode("new.xlsx") == 0o600


@pytest.mark.parametrize("folder_mode, expected", [(0o755, {0o700, 0o600}), (0o2770, {0o2770, 0o660})])
def test_stores_are_private_unless_their_folder_is_a_groups(tmp_path, retriever, folder_mode, expected):
    folder = tmp_path / "place"
    folder.mkdir()
    folder.chmod(folder_mode)
    Classifier(retriever=retriever, cache=folder / "cache").fit(*spelt(0, 2, 10)).save(folder / "kept")
    assert list(folder.glob("cache/*/*/*")) and set(map(mode, folder.rglob("*"))) == expected


def test_an_open_cache_in_a_home_is_closed(parc, tmp_path):
    (cache := tmp_path / "user cache" / "parc").mkdir(0o755, parents=True)
    parc(f"in.csv {MAJORITY} -o out.csv")
    assert mode(cache) == 0o700


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_stopped_run_leaves_nothing_behind(tmp_path, stop):
    write_csv(tmp_path / "pool.csv", POOL)
    (temporary := tmp_path / "temp").mkdir()
    options = {"cwd": tmp_path, "env": os.environ | {"TMPDIR": str(temporary)}, "stderr": subprocess.PIPE}
    command = [*COMMAND, "-", *MAJORITY.split(), "-o", "out.xlsx"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, **options) as process:
        process.stdin.write(b"a row\n" * 100_000)
        process.stdin.close()
        while len(list(temporary.iterdir())) < 2:  # the copy of the input, and the workbook's rows
            assert process.poll() is None
            time.sleep(0.01)
        assert {mode(path) for path in [*temporary.iterdir(), *tmp_path.glob(".*.tmp")]} == {0o700, 0o600}
        process.send_signal(stop)
        assert b"Traceback" not in process.stderr.read()
    assert process.returncode == 128 + stop
    assert {path.name for path in tmp_path.rglob("*")} == {"pool.csv", "temp"}


@pytest.mark.parametrize("ending, works", [("-o out.csv >&-", True), (">&-", False), ("| true", None)])
def test_a_closed_stdout_gives_no_traceback(tmp_path, ending, works):
    write_csv(tmp_path / "pool.csv", POOL)
    line = f"'{sys.executable}' -m parc classify pool.csv {MAJORITY} {ending}"
    done = subprocess.run(line, shell=True, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    assert "Traceback" not in done.stderr and "Exception" not in done.stderr
    assert works is None or (done.returncode == 0) == works == (tmp_path / "out.csv").exists()


@pytest.mark.parametrize("content", ['{"name": "mine"}', '{"format": 1}', "[]", "not JSON"])
def test_saving_spares_a_strangers_files(parc, tmp_path, content):
    (tmp_path / "theirs").mkdir()
    (tmp_path / "theirs/classifier.json").write_text(content)
    assert "overwrite a file of yours" in parc(f"in.csv {MAJORITY} --save theirs", fails=True)
    assert (tmp_path / "theirs/classifier.json").read_text() == content


def test_an_output_spares_a_saved_classifier(parc):
    assert "overwrite the classifier" in parc(f"in.csv {MAJORITY} --save kept -o kept/pool.parquet", fails=True)
    for _ in range(2):
        parc(f"in.csv {MAJORITY} --save kept -o kept/out.csv")
    assert "overwrite the classifier" in parc("in.csv --load kept -o kept/pool.parquet", fails=True)
    parc("in.csv --load kept")


def test_an_output_is_no_more_readable_than_the_saved_pool_that_it_quotes(parc):
    parc("in.csv --pool pool.csv --save kept -o first.csv")
    Path("kept").chmod(0o755)
    for pool_mode in (0o600, 0o644):
        Path("kept/pool.parquet").chmod(pool_mode)
        parc(f"in.csv --load kept -o {pool_mode}.csv")
        assert mode(f"{pool_mode}.csv") == pool_mode & mode("in.csv")


@pytest.mark.parametrize("line", ["-o loop.csv", "-o loop.csv/out.csv", "-o out.csv --save loop.csv"])
def test_a_loop_of_links_is_explained(parc, line):
    Path("loop.csv").symlink_to("loop.csv")
    assert "links that form a loop" in parc(f"in.csv {MAJORITY} {line}", fails=True)


@pytest.mark.parametrize("name, warns", [("out.csv", True), ("out.jsonl", False), ("out.data", False), ("-", False)])
def test_a_format_that_contradicts_the_suffix_gets_a_warning(parc, name, warns):
    assert ("as --format says" in parc(f"in.csv {MAJORITY} -o {name} --format jsonl")) == warns


def test_each_column_that_is_renamed_is_named(parc):
    write_csv(Path("in.csv"), [("a", "high", "x")], ["text", "Confidence", "p_outage"])
    printed = parc(f"in.csv {MAJORITY} -o out.csv --probabilities")
    assert "'parc_confidence'" in printed and "'parc_p_outage'" in printed and "prediction" not in printed
