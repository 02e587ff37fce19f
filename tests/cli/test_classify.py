"""`parc classify`, called as the command is."""

import csv
import datetime as dt
import io
import json
import os
import subprocess
import sys
import time
import unicodedata

import numpy as np
import openpyxl
import oracle
import polars as pl
import pytest
import tiny
from polars.testing import assert_frame_equal
from project import AWKWARD, PATTERN, POOL, WORDS, read, write_csv
from tiny_encoders import word_pairs

from parc import Classifier
from parc.cli.data import read_data
from parc.cli.declared import settings_as_json
from parc.cli.options import Options
from parc.cli.settings import FOR_HELP
from parc.methods.registry import METHODS

TRANSLATIONS = [text[::-1] for text, _ in POOL]
SILVER = "--silver silver.csv --parallel", {"silver": (TRANSLATIONS, None), "parallel": True}
TARGET_DATA = {
    "finetune-projected": SILVER,
    "finetune-self-trained": SILVER,
    "finetune-switched": ("--dictionary words.txt", {}),
    "feature-based-mapped": ("--bitext bitext.csv", {"bitext": word_pairs()}),
}


@pytest.mark.parametrize("method", METHODS)
def test_every_method_keeps_awkward_rows_and_agrees_with_python(parc, tmp_path, bert, retriever, method):
    texts = [text or "" for text in AWKWARD]
    write_csv(
        tmp_path / "in.csv", [(f"{at:03}", text, "x") for at, text in enumerate(texts)], ["id", "text", "Prediction"]
    )
    words = [f"{label}={word}" for label, word in WORDS.items()]
    write_csv(tmp_path / "silver.csv", [(text,) for text in TRANSLATIONS], ["text"])
    write_csv(tmp_path / "bitext.csv", word_pairs(), ["text", "text_b"])
    (tmp_path / "words.txt").write_text("is ni\nno hakuna\n")
    files, data = TARGET_DATA.get(method, ("", {}))
    if method == "nli":
        files = f"--nli-model {tiny.save_nli_model(tmp_path / 'nli')}"
    settings = f"--method {method} -k 9 --model {bert} --verbalizer"
    printed = parc(f"in.csv --pool pool.csv {files} -o out.csv --probabilities {settings}", *words)
    rows = read("out.csv")
    assert [list(row.values())[:3] for row in rows] == [[f"{at:03}", text, "x"] for at, text in enumerate(texts)]
    assert "1 of 11 rows have no text" in printed
    no_one_row_shortened = ("majority", "conc-labeled", "conc-unlabeled", "auto", "auto-unlabeled")
    assert ("1 of 11 rows were shortened" in printed) == (method not in no_one_row_shortened)
    assert ("all its 7 rows are used" in printed) == ("k" in METHODS[method].Params.options())
    options = {"model": bert, "retriever": retriever, "k": 9, "verbalizer": WORDS, "precision": "fp32", "cache": False}
    if "--dictionary" in files:
        options["dictionary"] = {"is": "ni", "no": "hakuna"}
    if method == "nli":
        options["nli_model"] = str(tmp_path / "nli")
    same = Classifier(method, **options).fit(*zip(*POOL, strict=True), **data)
    assert [row["parc_prediction"] or None for row in rows] == same.predict(texts).tolist()
    found = [[float(row[f"p_{label}"] or "nan") for label in same.classes_] for row in rows]
    np.testing.assert_allclose(found, same.predict_proba(texts), atol=1e-4)


def test_parc_matches_the_oracle_and_names_the_nearest_example(parc, bert, retriever):
    parc(f"in.csv --pool pool.csv -o out.csv --method parc-labeled -k 1 --model {bert}", "--pattern", PATTERN)
    pool = oracle.embeddings(retriever, [text for text, _ in POOL])
    for row in read("out.csv"):
        similarities = pool @ oracle.embeddings(retriever, [row["text"]])[0]
        text, label = POOL[similarities.argmax()]
        prompt = f"{oracle.fill(PATTERN, text, label)} {oracle.fill(PATTERN, row['text'])}"
        assert (row["nearest_text"], row["nearest_label"]) == (text, label)
        expected = [oracle.probabilities(bert, prompt, WORDS).max(), similarities.max()]
        assert [float(row["confidence"]), float(row["nearest_similarity"])] == pytest.approx(expected, abs=1e-4)


def test_untidy_files_give_the_clean_files_result(parc, tmp_path):
    write_csv(tmp_path / "in.csv", [("1", "café, ouvert"), ("2", POOL[0][0])], ["ID", "Text"])
    parc("in.csv --pool pool.csv -o clean.csv")
    export = "\ufeffWeek 3;\r\n;\r\nID;Text\r\n1;café, ouvert\r\n2;charged twice\r\n;\r\n"
    (tmp_path / "in.csv").write_bytes(export.encode())
    write_csv(tmp_path / "pool.csv", [*POOL[::-1], (POOL[0][0], "BILLING"), (POOL[1][0], "outage ")])
    parc("in.csv --pool pool.csv -o out.csv")
    (tmp_path / "in.csv").write_bytes(unicodedata.normalize("NFD", export).encode("utf-16"))
    parc("in.csv --pool pool.csv -o other.csv")
    clean = pl.read_csv("clean.csv").drop("Text")
    assert clean["nearest_text"][1] == POOL[0][0]  # classify excludes nothing
    for name in ("out.csv", "other.csv"):
        assert_frame_equal(pl.read_csv(name).drop("Text"), clean, abs_tol=1e-3)


@pytest.mark.parametrize("source", ["jsonl", "parquet", "xlsx"])
def test_values_keep_their_types_and_text_stays_text(parc, tmp_path, source):
    table = pl.DataFrame({"n": [1, -2], "text": ["=1+1", "007"], "share": [0.5, None], "ok": [True, False]})
    if source == "xlsx":
        table.write_excel("in.xlsx")
    else:
        getattr(table, {"jsonl": "write_ndjson", "parquet": "write_parquet"}[source])(f"in.{source}")
    for target in ("csv", "tsv", "jsonl", "parquet", "xlsx"):
        parc(f"in.{source} --labels +a,b -o out.{target}")
    assert [(row["n"], row["text"]) for row in read("out.csv")] == [("1", "'=1+1"), ("-2", "007")]
    assert {row["prediction"] for row in read("out.csv")} <= {"'+a", "b"}
    assert pl.read_csv("out.tsv", separator="\t").equals(pl.read_csv("out.csv"))
    assert pl.read_parquet("out.parquet")[:, :4].equals(table) and pl.read_ndjson("out.jsonl")[:, :4].equals(table)
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert [row[:4] for row in sheet.values][1:] == table.rows() and sheet["B2"].data_type == "s"


def test_parquet_types_and_workbook_dates_survive(parc):
    table = pl.DataFrame({"text": ["a"], "when": [dt.datetime(2024, 5, 1, 9)], "tags": [["x"]], "big": [2**60 + 1]})
    table.write_parquet("in.parquet")
    for target in ("parquet", "xlsx"):
        parc(f"in.parquet --labels a,b -o out.{target}")
    assert pl.read_parquet("out.parquet")[:, :4].equals(table)
    assert list(openpyxl.load_workbook("out.xlsx").active.values)[1][:4] == (
        "a",
        table["when"][0],
        '["x"]',
        str(2**60 + 1),
    )


def test_gold_labels_are_scored_and_a_threshold_leaves_rows_undecided(parc, tmp_path):
    rows = [(f"{text}.", label) for (text, _), label in zip(POOL, ["Billing", "outage", "outage"], strict=False)]
    write_csv(tmp_path / "in.csv", [*rows, ("x", "")])
    printed = parc("in.csv --pool pool.csv -o out.csv --method vote -k 1")
    assert "Accuracy 66.7%" in printed and "macro F1 66.7% on 3 rows" in printed
    assert [line.split() for line in printed.splitlines() if line.split()[:1] == ["outage"]] == [["outage", "1", "1"]]
    assert "4 of 4 rows are under the threshold" in parc(
        "in.csv --pool pool.csv -o out.csv --method majority --threshold 0.6"
    )
    assert {(row["prediction"], row["confidence"]) for row in read("out.csv")} == {("", "0.571429")}


def test_labels_come_from_a_list_or_a_file_in_any_order(parc, tmp_path):
    (tmp_path / "labels.txt").write_text("b: nimelipa mara mbili\n\na\thakuna mtandao\nbili ni kubwa\n")
    (tmp_path / "labels.csv").write_text("Label;Description\nbili ni kubwa;\na;hakuna mtandao\nb;nimelipa mara mbili\n")
    for name in ("labels.txt", "labels.csv"):
        parc(f"in.csv --labels {name} -o out.csv")
        assert [row["prediction"] for row in read("out.csv")] == ["b", "a", "bili ni kubwa"]
    (tmp_path / "texts.txt").write_text("\n".join(text for text, _ in POOL))
    for order in ("x,y,z", "z,x,y"):
        assert "with auto-unlabeled" in parc(f"in.csv --labels {order} --pool texts.txt --probabilities -o {order}.csv")
    assert read("x,y,z.csv") == read("z,x,y.csv")


@pytest.mark.parametrize("method", ["auto", "probe", "vote", "auto-unlabeled"])
def test_pairs_save_and_load(parc, tmp_path, nli_model, method):
    write_csv(tmp_path / "pool.csv", [(text, text[::-1], label) for text, label in POOL], ["text", "second", "topic"])
    write_csv(tmp_path / "in.csv", [("a b", "c"), ("a b", "hakuna")], ["body", "second"])
    columns = "--text-column body --text-b-column second"
    settings = f"--method {method} -k 7 --nli-model {nli_model}"
    parc(f"in.csv --pool pool.csv -o first.csv --label-column topic --save kept {settings} {columns}")
    (tmp_path / "pool.csv").unlink()
    parc(f"in.csv --load kept -o second.csv --no-cache {columns}")
    first = read("first.csv")
    assert first == read("second.csv") and first[0]["nearest_similarity"] != first[1]["nearest_similarity"]
    assert sorted(path.suffix for path in (tmp_path / "kept").iterdir()) == [".json", ".parquet", ".safetensors"]


@pytest.mark.parametrize(
    "line, message",
    [
        ("in.csv", "Give labelled examples with --pool"),
        ("nothing.csv --pool pool.csv", "nothing.csv does not exist"),
        ("in.csv --pool pool.csv -o ./in.csv", "would overwrite the input"),
        ("in.csv --pool pool.csv -o link.csv", "would overwrite the pool"),
        ("in.csv --pool pool.csv -o out.pdf", "Cannot write .pdf files"),
        ("in.csv --pool pool.csv -o pool.csv/out.csv", "pool.csv"),
        ("in.csv --pool pool.csv --text-column body", "in.csv has no column 'body'"),
        ("in.csv --pool in.csv", "in.csv has no column 'label'"),
        ("in.csv --pool gold.csv", "gold.csv, line 3: the label is empty"),
        ("gold.csv --pool pool.csv", "gold.csv, line 2: the label 'other' is not one of the task's (billing, outage)"),
        ("in.csv --labels one", "fewer than two labels"),
        ("in.csv --labels a,A", "different labels"),
        ("in.csv --labels a,b --method vote", "needs a pool"),
        ("in.csv --labels a,b --method best", "Unknown method 'best'"),
        ("in.csv --pool pool.csv --method finetune-projected", "Give them with --silver"),
        ("in.csv --pool pool.csv --method finetune-switched", "Give one with --dictionary"),
        ("in.csv --pool pool.csv --method finetune-projected --silver in.csv", "say with --parallel"),
        ("in.csv --pool pool.csv --method finetune-projected --silver in.csv --parallel", "not parallel"),
        ("in.csv --pool pool.csv --silver in.csv", "no use for silver rows"),
        ("in.csv --pool pool.csv --parallel", "there are none"),
        ("in.csv --pool pool.csv --method vote --alignment procrustes", "Give one with --bitext"),
        ("in.csv --pool pool.csv --method direct --layout other", "layout must be 'plain' or 'authors'"),
        ("in.csv --pool pool.csv --method direct --verbalizer billing", "takes LABEL=WORD"),
        ("in.csv --pool pool.csv --method mine:Vote", "there is no mine.py"),
        ("in.csv --load . --rate 0.1", "does not go with --rate"),
        ("in.csv --pool pool.csv --method finetune --epochs 0", "epochs must be"),
        ("in.csv --labels a,b -k 0", "k must be"),
        ("in.csv --labels a,b --method direct --model BERT --pattern {text}", "{mask} 0 times"),
        ("in.csv --labels a,b --method direct --model BERT --verbalizer a=the b=the", "same tokens"),
        ("in.csv --labels a,b --method direct --model BERT --verbalizer c=the", "no label 'c'"),
        ("in.csv --load . --method auto", "does not go with --method"),
        ("in.csv --load .", "not a saved classifier"),
    ],
)
def test_bad_calls_get_one_message_and_touch_nothing(parc, tmp_path, bert, line, message):
    write_csv(tmp_path / "gold.csv", [("a", "other"), ("b", ""), ("c", "more")])
    (tmp_path / "link.csv").symlink_to("pool.csv")
    (tmp_path / "out.csv").write_text("earlier work")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    printed = parc(line.replace("BERT", bert) + " -o out.csv" * (" -o " not in line), fails=True)
    assert message in printed and printed.count("error: ") == 1
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before


def command(retriever, *arguments):
    return [sys.executable, "-m", "parc", "classify", *map(str, arguments), "--retriever", retriever]


@pytest.mark.parametrize("given, texts", [("a, b\n\nଓଡ଼ିଆ\n", ["a, b", "", "ଓଡ଼ିଆ"]), ("id;text\n1;ଓଡ଼ିଆ\n", ["ଓଡ଼ିଆ"])])
def test_standard_input_and_output_in_the_c_locale(tmp_path, retriever, given, texts):
    pool = write_csv(tmp_path / "mes données" / "pool.csv", POOL)
    environment = os.environ | {"LANG": "C", "LC_ALL": "C"}
    done = subprocess.run(
        command(retriever, "-", "--pool", pool), input=given.encode(), capture_output=True, env=environment
    )
    assert [row["text"] for row in csv.DictReader(io.StringIO(done.stdout.decode()))] == texts
    assert b"of the tokens are unknown" in done.stderr


def test_a_killed_run_leaves_no_output_and_resumes(tmp_path, retriever):
    source, output = tmp_path / "in.txt", tmp_path / "out.jsonl"
    source.write_text("".join(f"row {number}\n" for number in range(20_000)))
    line = command(retriever, source, "--labels", "a,b", "-o", output)

    def parts():
        return list(tmp_path.glob("user cache/parc/embeddings/*/*.parquet"))

    with subprocess.Popen(line) as process:
        while len(parts()) < 3 and process.poll() is None:
            time.sleep(0.005)
        process.kill()
    assert not output.exists()
    together = [subprocess.Popen(line), subprocess.Popen([*line, "-o", tmp_path / "again.jsonl"])]
    kept = pl.read_parquet(parts()[:3], columns=["key"])["key"]
    assert [process.wait() for process in together] == [0, 0]
    assert pl.read_parquet(parts(), columns=["key"])["key"].is_in(kept.implode()).sum() == len(kept)  # none done twice
    assert [json.loads(row)["text"] for row in output.read_text().splitlines()] == source.read_text().splitlines()
    assert_frame_equal(pl.read_ndjson(output), pl.read_ndjson(tmp_path / "again.jsonl"), abs_tol=1e-3)


def test_a_million_rows_take_no_more_memory_than_ten_thousand(tmp_path, retriever):
    pool, peaks = write_csv(tmp_path / "pool.csv", POOL), []
    # A child's peak starts at its parent's size, so the command is started from a small process.
    measure = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True)"
    measure += "; print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    for count in (10_000, 1_000_000):
        (tmp_path / "in.txt").write_text("".join(f"row {number}\n" for number in range(count)))
        line = command(
            retriever, tmp_path / "in.txt", "--pool", pool, "--method", "majority", "-o", tmp_path / "out.csv"
        )
        peaks.append(int(subprocess.check_output([sys.executable, "-c", measure, *line])))
        assert pl.read_csv(tmp_path / "out.csv")["text"].to_list() == [f"row {number}" for number in range(count)]
    assert peaks[1] < 1.2 * peaks[0]


def test_help_imports_nothing_heavy():
    code = "import sys, parc.cli; print({'torch', 'polars', 'numpy', 'sklearn', 'snakemake'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_missing_column_is_explained_by_the_header_under_a_title(parc, tmp_path):
    book = openpyxl.Workbook()
    for row in (["Feedback, Q4"], [], ["Comment", "Topic"], *POOL):
        book.active.append(row)
    book.save(tmp_path / "pool.xlsx")
    printed = parc("in.csv --pool pool.xlsx", fails=True)
    assert "(found: Comment, Topic)" in printed and "--pool-text-column" in printed


def test_the_commands_help_lists_the_settings_and_imports_nothing_heavy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "parc", "classify", "--help"], capture_output=True, text=True
    )
    assert "--rate X" in done.stdout and "--layout plain|authors" in done.stdout and "--dropout" not in done.stdout
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "parc.cli.options" in imported and not imported & {
        "torch",
        "sklearn",
        "snakemake",
        "polars",
        "numpy",
        "pyarrow",
    }


def test_the_settings_that_help_shows_are_the_methods():
    assert FOR_HELP.read_text() == settings_as_json(), "run `make format`"


def test_a_parallel_file_is_matched_by_id_if_both_have_ids(parc, tmp_path):
    header = ["id", "text", "label"]
    write_csv(tmp_path / "pool.csv", [(f"en{at}", *row) for at, row in enumerate(POOL)], header)
    write_csv(tmp_path / "silver.csv", [("en3", "a"), ("en0", "b")], header[:2])
    options = Options(["in.csv"], pool=["pool.csv"], silver=["silver.csv"], parallel=True)
    assert dict(read_data(options, []).data.silver["text", "source_id"].rows()) == {"a": "en3", "b": "en0"}
    write_csv(tmp_path / "silver.csv", [("sw3", "a")], header[:2])
    assert "has the id 'sw3'" in parc("in.csv --pool pool.csv --silver silver.csv --parallel", fails=True)
