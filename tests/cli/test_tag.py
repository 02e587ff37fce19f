"""`parc tag` and `parc align`, from file to file."""

import json
import subprocess
import sys
from pathlib import Path

import openpyxl
import polars as pl
import pytest
from project import read, write_csv
from reviewing import command
from tagged import TREEBANK, corpus, write_conllu, write_iob

from parc import Tagger

SENTENCES, TAGS = corpus(60)
TEST, GOLD = corpus(20, seed=1)
TEXTS = ["Pa Pi va na Lu. Po vo nu.", None, "=Pa va ne\u0301 (La)"]
QUICK = "--method finetune --freeze 0 --epochs 15 --batch 8 --rate 3e-3"


@pytest.fixture(scope="module")
def saved(tmp_path_factory, bert):
    folder = tmp_path_factory.mktemp("taggers")
    for task, tags in TAGS.items():
        if task == "parse":
            tags = [[(*arc, tag) for arc, tag in zip(*one, strict=True)] for one in zip(tags, TAGS["pos"], strict=True)]
        settings = {"freeze": 0, "epochs": 15, "batch": 8, "rate": 3e-3, "precision": "fp32", "cache": False}
        Tagger(task, "finetune", model=bert, **settings).fit(SENTENCES, tags).save(folder / task)
    return folder


@pytest.fixture
def run(tmp_path, monkeypatch, capfd, saved):
    """Run a command in a folder that has the saved taggers `entities`, `pos` and `parse`. Returns what it printed."""
    monkeypatch.chdir(tmp_path)
    for task in TAGS:
        (tmp_path / task).symlink_to(saved / task)
    write_csv(tmp_path / "in.csv", [(at, text) for at, text in enumerate(TEXTS)], ["id", "text"])

    def run(line, fails=False):
        return command(capfd, *line.split(), "--precision", "fp32", fails=fails)

    return run


def records(name):
    return [json.loads(line) for line in Path(name).read_text().splitlines()]


def validate(name, level):
    arguments = [Path(sys.executable).with_name("udvalidate"), "--lang", "en", "--level", str(level), name]
    done = subprocess.run(arguments, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_pool_teaches_the_command_what_it_teaches_python(run, bert):
    write_iob(Path("pool.conll"), SENTENCES, TAGS["entities"])
    write_iob(Path("in.iob2"), TEST, GOLD["entities"])
    printed = run(f"tag in.iob2 --task entities --pool pool.conll --model {bert} {QUICK} -o out.iob2 --save mine")
    tagger = Tagger.load("entities", precision="fp32")
    assert Path("out.iob2").read_text() == write_iob(Path("expected"), TEST, tagger.predict(TEST)).read_text() + "\n"
    assert f"F1 {tagger.score(TEST, GOLD['entities']):.1%} (95% interval" in printed and "on 20 sentences" in printed
    assert run("tag in.iob2 --load mine --ignore-gold").startswith(Path("out.iob2").read_text())


@pytest.mark.parametrize("task, changed", [("pos", {3}), ("parse", {6, 7}), ("entities", {9})])
def test_a_treebank_keeps_all_but_the_answers_and_stays_valid(run, task, changed):
    Path("in.conllu").write_text(TREEBANK)
    run(f"tag in.conllu --load {task} -o out.conllu")
    lines = zip(TREEBANK.splitlines(), Path("out.conllu").read_text().splitlines(), strict=True)
    cells = [(old.split("\t"), new.split("\t")) for old, new in lines]
    differing = [(old[0], at) for old, new in cells for at, cell in enumerate(old) if new[at] != cell]
    assert {at for _, at in differing} == changed and all(name.isdecimal() for name, _ in differing)
    validate("out.conllu", 2)


def test_raw_text_becomes_a_valid_treebank(run):
    run("tag in.csv --load parse -o out.conllu")
    assert Path("out.conllu").read_text().count("# text = ") == 3
    validate("out.conllu", 2)


def test_other_columns_and_comments_of_a_conll_file_stay(run):
    Path("in.iob2").write_text(
        "# sent_id = a\n1\tPa\tO\t-\tsam\n2\tva\tB-LOC\t-\tsam\n3\tna\tO\t-\tsam\n4\t.\tO\t-\tsam\n"
    )
    run("tag in.iob2 --load entities -o out.iob2")
    assert (
        Path("out.iob2").read_text()
        == "# sent_id = a\n1\tPa\tB-PER\t-\tsam\n2\tva\tO\t-\tsam\n3\tna\tO\t-\tsam\n4\t.\tO\t-\tsam\n\n"
    )
    run("tag in.iob2 --load pos -o both.iob2")
    assert Path("both.iob2").read_text().splitlines()[2] == "2\tva\tB-LOC\t-\tsam\tVERB"
    Path("words.conll").write_text("Pa\nva\nna\n.\n")
    assert run("tag words.conll --load entities").startswith("Pa\tB-PER\nva\tO\n")


def test_a_table_gets_entities_in_every_format(run):
    for suffix in ("jsonl", "csv", "parquet", "xlsx"):
        run(f"tag in.csv --load entities -o out.{suffix}")
    rows = records("out.jsonl")
    assert [(row["id"], row["text"] or None) for row in rows] == [(str(at), text) for at, text in enumerate(TEXTS)]
    assert [(one["text"], one["label"]) for one in rows[0]["entities"]] == [
        ("Pa Pi", "PER"),
        ("Lu", "LOC"),
        ("Po", "PER"),
    ]
    assert all(row["text"][one["start"] : one["end"]] == one["text"] for row in rows for one in row["entities"])
    assert pl.read_parquet("out.parquet")["entities"].to_list() == [row["entities"] for row in rows]
    assert (
        read("out.csv")[0]["entities_PER"] == "Pa Pi; Po"
        and json.loads(read("out.csv")[0]["entities"]) == rows[0]["entities"]
    )
    assert {cell.data_type for row in openpyxl.load_workbook("out.xlsx").active for cell in row} <= {"s", "n"}


@pytest.mark.parametrize("task", TAGS)
@pytest.mark.parametrize("source", ["in.csv", "in.conllu"])
@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_an_output_can_be_read_back_as_gold(run, task, source, suffix):
    write_conllu(Path("in.conllu"), TEST, GOLD)
    run(f"tag {source} --load {task} -o once.{suffix}")
    assert "100.0% (95%" in run(f"tag once.{suffix} --load {task} -o twice.{suffix}")
    assert Path(f"twice.{suffix}").read_text() == Path(f"once.{suffix}").read_text()


def test_a_users_column_of_our_name_is_kept(run):
    write_csv(Path("counted.csv"), [("Pa va na", 3)], ["text", "words"])
    assert "which is kept" in run("tag counted.csv --load pos -o out.jsonl")
    (row,) = records("out.jsonl")
    assert row["words"] == "3" and [word["text"] for word in row["parc_words"]] == ["Pa", "va", "na"]


def test_only_a_tasks_own_answers_are_replaced(run):
    Path("glossed.conll").write_text("Pa\tPaul\nva\tsees\nna\tthat\n")
    assert run("tag glossed.conll --load pos --ignore-gold").startswith("Pa\tPaul\tPROPN\n")
    Path("in.jsonl").write_text(json.dumps({"tokens": ["Pa", "va", "\n"], "tags": ["B-PER", "O", "O"]}))
    run("tag in.jsonl --load pos -o out.jsonl")
    (row,) = records("out.jsonl")
    assert row["tags"] == ["B-PER", "O", "O"] and row["parc_tags"][:2] == ["PROPN", "VERB"]
    assert "\n_\t" in run("tag in.jsonl --load pos --format conll")
    Path("treebank.conll").write_text(TREEBANK)
    run("tag treebank.conll --load parse -o out.conll")
    validate("out.conll", 2)


def test_a_text_that_was_edited_is_cut_anew(run):
    run("tag in.csv --load pos -o once.jsonl")
    first, *_ = records("once.jsonl")
    Path("edited.jsonl").write_text(
        "".join(json.dumps(first | {"text": text}) + "\n" for text in ("Po vo", first["text"] + " ne"))
    )
    run("tag edited.jsonl --load pos -o twice.jsonl")
    assert [len(row["words"]) for row in records("twice.jsonl")] == [2, len(first["words"]) + 1]


def test_blocks_change_nothing(run, monkeypatch):
    write_conllu(Path("in.conllu"), TEST, GOLD)
    whole = run("tag in.conllu --load parse")
    monkeypatch.setattr("parc.estimators.tagging.BLOCK_WORDS", 7)
    monkeypatch.setattr("parc.estimators.word_evaluation.BLOCK", 3)
    assert run("tag in.conllu --load parse") == whole


def test_with_no_pool_it_learns_once_from_the_public_data(run, bert, monkeypatch):
    Path("mirror/uner").mkdir(parents=True)
    write_iob(Path("mirror/uner/en_ewt-ud-train.iob2"), SENTENCES, TAGS["entities"])
    line = f"tag in.csv --task entities --mirror mirror --model {bert} --epochs 1 --freeze 0 -o out.jsonl"
    assert "Universal NER" in run(line)
    monkeypatch.setattr("parc.training.loop.Trainer.run", None)
    assert "is in the cache" in run(line)


@pytest.mark.parametrize(
    "line, message",
    [
        ("in.csv", "Say what to find"),
        ("in.csv --load pos --task parse", "saved for the task pos"),
        ("in.csv --load pos --epochs 2", "does not go with --epochs"),
        ("in.csv --load parse -o out.iob2", "A tree does not fit"),
        ("in.csv --load pos -o out.docx", "Cannot write .docx"),
        ("in.csv --load pos -o in.csv", "would overwrite the input"),
        ("in.csv --load pos --text-column body -o out.jsonl", "no column 'body'"),
        ("in.csv --task pos --pool in.csv -o out.jsonl", "in.csv has no tags to learn from"),
        ("bad.conllu --task pos --pool missing.conllu -o out.conllu", "bad.conllu, line 5"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(run, line, message):
    Path("bad.conllu").write_text(TREEBANK.replace("\tir\t", "\t"))
    assert message in run(f"tag {line}", fails=True)
    assert not list(Path().glob("out*"))


def test_links_come_a_line_a_pair_or_beside_their_words(run, bert):
    Path("pairs.txt").write_text("Pa va na . ||| Pa va na .\n\nLu ||| \n")
    run(f"align pairs.txt --model {bert} --threshold 0.5 -o links.txt")
    first, *empty = Path("links.txt").read_text().splitlines()
    assert {"0-0", "1-1", "2-2", "3-3"} <= set(first.split()) and empty == ["", ""]
    write_csv(Path("pairs.csv"), [("Pa va na.", "Pa va na.")], ["text", "text_b"])
    run(f"align pairs.csv --tokenize --model {bert} --threshold 0.5 -o links.jsonl")
    assert records("links.jsonl") == [{"id": "2", "words": "Pa va na .", "words_b": "Pa va na .", "links": first}]
    Path("pairs.txt").write_text("a ||| b\nc\n")
    assert "pairs.txt, line 2" in run(f"align pairs.txt --model {bert}", fails=True)
