"""What `parc classify --load` takes beside the saved classifier: checked rows, and the rows' language."""

import stat
from pathlib import Path

import invented
import numpy as np
import openpyxl
import polars as pl
import pytest
from invented import translated
from project import POOL, read, write_csv
from reviewing import command

from parc import Classifier
from parc.cli.checked import read_checked_files
from parc.cli.input_files import opened_inputs
from parc.cli.options import Options
from parc.estimators.fitted import FittedMethod
from parc.estimators.label_scheme import LabelScheme

ENGLISH, LABELS = invented.english(1, 6)
QUERIES = translated("ee", ENGLISH)
ROWS = list(zip(QUERIES, LABELS, strict=True))
CLASSES = sorted(set(LABELS))
NAMES = ",".join(CLASSES)


@pytest.fixture(autouse=True)
def files(parc, tmp_path):
    invented.write_mirror(tmp_path / "mirror", "ee", "fj")
    write_csv(Path("pool.csv"), list(zip(*invented.english(0, 8), strict=True)))
    write_csv(Path("in.csv"), [(text, "ee") for text in QUERIES], ["text", "lang"])


def write_answers(name, rows, day):
    """As the review page saves them."""
    details = "random", f"2026-03-{day:02}T10:00:00Z", 1
    write_csv(Path(name), [(*row, *details) for row in rows], ["text", "label", "sample", "answered", "parc_answers"])


def probabilities(name):
    return pl.read_csv(name).select("^p_.*$").to_numpy()


@pytest.mark.parametrize("learnt_from", ["--pool pool.csv --language ee --mirror mirror", f"--labels {NAMES}"])
def test_answers_that_accumulate_give_what_one_fit_to_all_of_them_gives(parc, learnt_from):
    write_answers("week1.csv", ROWS[:6], 1)
    write_answers("week2.csv", ROWS[6:12], 8)
    parc(f"in.csv {learnt_from} --checked week1.csv --checked week2.csv --probabilities -o once.csv")
    parc(f"in.csv {learnt_from} --save kept")
    assert "add --save kept" in parc("in.csv --load kept --checked week2.csv")
    assert Classifier.load("kept").fitted_.state.checked.is_empty()
    for week in ("week1.csv", "week2.csv"):
        parc(f"in.csv --load kept --checked {week} --save kept")
    parc("in.csv --load kept --probabilities -o out.csv")
    np.testing.assert_allclose(probabilities("out.csv"), probabilities("once.csv"), atol=1e-3)
    assert pl.read_csv("out.csv")["checked"].to_list() == [True] * 12 + [False] * 6


def test_the_later_answer_counts_in_whatever_order_the_files_come(parc):
    text = QUERIES[0]
    write_answers("early.csv", [(text, CLASSES[0]), *ROWS[1:4]], 1)
    write_answers("late.csv", [(text, CLASSES[1])], 8)
    write_csv(Path("undated.csv"), [(text, CLASSES[2])])
    parc("in.csv --pool pool.csv --checked late.csv --checked early.csv --save kept -o out.csv")
    assert read("out.csv")[0]["prediction"] == CLASSES[1]
    for name, label in (("early.csv", CLASSES[1]), ("undated.csv", CLASSES[2])):
        parc(f"in.csv --load kept --checked {name} -o out.csv")
        assert read("out.csv")[0]["prediction"] == label == Classifier.load("kept").add_checked(name).predict([text])[0]


def test_guesses_stay_beside_undecided_and_checked_rows(parc):
    parc("in.csv --pool pool.csv -o plain.csv")
    parc("in.csv --pool pool.csv --threshold 1 -o unsure.csv")
    plain, unsure = pl.read_csv("plain.csv"), pl.read_csv("unsure.csv")
    assert "guess" not in plain and "guess_confidence" not in unsure
    assert unsure["prediction"].count() == 0 and unsure["guess"].to_list() == plain["prediction"].to_list()
    write_csv(Path("checked.csv"), ROWS[:9])
    parc("in.csv --pool pool.csv --checked checked.csv -o out.csv")
    found = pl.read_csv("out.csv")
    assert found["prediction", "confidence"].rows()[:9] == [(label, 1) for label in LABELS[:9]]
    assert found["guess"].null_count() == 0 and found["guess_confidence"].max() < 1
    assert found["guess", "guess_confidence"].rows()[9:] == found["prediction", "confidence"].rows()[9:]


def test_checked_pairs_keep_their_labels(parc):
    write_csv(Path("pairs.csv"), [(text, text[::-1], label) for text, label in POOL], ["text", "second", "label"])
    write_csv(Path("in.csv"), [("a", "b"), ("a", "c"), ("a", "d")], ["text", "second"])
    write_csv(Path("checked.csv"), [("a", "b", "billing"), ("a", "c", "outage")], ["text", "second", "label"])
    parc("in.csv --pool pairs.csv --text-b-column second --nli-model none --save kept")
    for learnt_from in ("--load kept", "--pool pairs.csv --nli-model none"):
        parc(f"in.csv {learnt_from} --text-b-column second --checked checked.csv -o out.csv")
        found = pl.read_csv("out.csv")
        assert found["prediction"][:2].to_list() == ["billing", "outage"]
        assert found["checked"].to_list() == [True, True, False]


def test_a_method_that_cannot_use_checked_rows_says_so(parc):
    write_csv(Path("checked.csv"), ROWS)
    parc("in.csv --pool pool.csv --method majority --save kept")
    assert "no use for checked rows" in parc("in.csv --load kept --checked checked.csv", fails=True)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_a_checked_file_may_be_in_the_inputs_encoding_or_in_ours(parc, encoding):
    Path("in.csv").write_text("text\ncafé fermé\nà bientôt\n", "cp1252")
    Path("checked.csv").write_text(f"text,label\ncafé fermé,{CLASSES[0]}\n", encoding)
    parc("in.csv --pool pool.csv --encoding cp1252 --checked checked.csv -o out.csv")
    assert pl.read_csv("out.csv")["checked"].to_list() == [True, False]


def test_an_answer_is_in_the_language_of_its_row_in_the_input():
    write_csv(Path("in.csv"), [("a", "ewe"), ("b", "Fijian")], ["text", "lang"])
    write_answers("answers.csv", [(text, CLASSES[0]) for text in "bac"], 1)
    options = Options(["in.csv"], pool=["pool.csv"], checked=["answers.csv"], language_column="lang")
    with opened_inputs(options) as inputs:
        checked = read_checked_files(options, LabelScheme(CLASSES), False, inputs)
    assert dict(checked["text", "language"].rows()) == {"a": "ee", "b": "fj", "c": None}


@pytest.mark.parametrize("moved", range(3))
def test_a_save_that_is_cut_short_loses_nothing(parc, monkeypatch, moved):
    write_csv(Path("checked.csv"), ROWS[:6])
    parc("in.csv --pool pool.csv --save kept")
    Path("kept/notes.txt").write_text("mine")
    replace = Path.replace
    done = []

    def stop_midway(path, target):
        if path.parent.name == ".moving":
            if len(done) == moved:
                raise SystemExit(130)
            done.append(path)
        return replace(path, target)

    with monkeypatch.context() as patched:
        patched.setattr(Path, "replace", stop_midway)
        parc("in.csv --load kept --checked checked.csv --save kept", fails=True)
    assert len(Classifier.load("kept").fitted_.state.checked) == 6
    parc("in.csv --load kept --save kept")
    assert len(list(Path("kept").iterdir())) == 4 and len(Classifier.load("kept").fitted_.state.checked) == 6


def test_answers_that_another_run_saved_meanwhile_are_not_lost(parc, monkeypatch):
    write_csv(Path("checked.csv"), ROWS[:6])
    parc("in.csv --pool pool.csv --save kept")
    with_checked = FittedMethod.with_checked

    def be_overtaken(self, rows):
        monkeypatch.setattr(FittedMethod, "with_checked", with_checked)
        Classifier.load("kept").add_checked(QUERIES[6:9], LABELS[6:9]).save("kept")
        return with_checked(self, rows)

    monkeypatch.setattr(FittedMethod, "with_checked", be_overtaken)
    assert "Run again" in parc("in.csv --load kept --checked checked.csv --save kept", fails=True)
    assert Classifier.load("kept").fitted_.state.checked["text"].to_list() == QUERIES[6:9]


@pytest.mark.parametrize(
    "learnt_from, private",
    [
        ("--dictionary words.txt", "learnt.safetensors"),
        ("--checked checked.csv", "pool.parquet"),
        ("--checked checked.csv", ""),
    ],
)
def test_an_output_is_no_more_readable_than_the_saved_file_that_it_quotes(parc, learnt_from, private):
    Path("words.txt").write_text("".join(f"{word} {entry[0]}\n" for word, entry in invented.dictionary("ee").items()))
    write_csv(Path("checked.csv"), ROWS[:6])
    parc(f"in.csv --labels {NAMES} {learnt_from} --save kept")
    for path in (Path("kept"), *Path("kept").iterdir()):
        path.chmod(0o755)
    parc("in.csv --load kept -o open.csv")
    Path("kept", private).chmod(0o700)
    parc("in.csv --load kept -o closed.csv")
    assert Path("open.csv").stat().st_mode == Path("in.csv").stat().st_mode
    assert stat.S_IMODE(Path("closed.csv").stat().st_mode) == 0o600


def test_language_says_which_of_a_saved_classifiers_dictionaries_to_use(parc):
    parc("in.csv --pool pool.csv --language-column lang --mirror mirror --save kept -o first.csv")
    parc("in.csv --load kept --language Ewe -o out.csv")
    assert read("out.csv") == read("first.csv") and read("out.csv")[0]["gloss"]
    assert "no public dictionary for fj" in parc("in.csv --load kept --language fj")


def test_a_saved_language_may_be_repeated_and_is_remembered_for_a_refit(parc):
    parc("in.csv --pool pool.csv --language ewe_Latn --mirror mirror --save kept -o first.csv")
    assert "warning" not in parc("in.csv --load kept --language Ewe -o out.csv")
    assert read("out.csv") == read("first.csv")
    assert "saved for Ewe, not Fijian" in parc("in.csv --load kept --language fj", fails=True)
    loaded = Classifier.load("kept", precision="fp32")
    expected = loaded.predict_proba(QUERIES)
    loaded.set_params(mirror="mirror").fit(*invented.english(0, 8))
    np.testing.assert_allclose(loaded.predict_proba(QUERIES), expected, atol=1e-3)


@pytest.mark.parametrize("language, warns", [("", True), ("--language English", True), ("--language ee", False)])
def test_a_mirror_with_nothing_to_fetch_gets_a_warning(parc, language, warns):
    assert ("--mirror is not used" in parc(f"in.csv --pool pool.csv --mirror mirror {language}")) == warns


@pytest.mark.parametrize("learnt_from", ["--load kept", "--pool pool.csv"])
def test_a_filled_in_review_goes_straight_into_checked(parc, capfd, learnt_from):
    texts = ["=1+1", "long " * 8000, *QUERIES[:4]]
    write_csv(Path("in.csv"), [(text,) for text in texts], ["description"])
    parc("in.csv --text-column description --pool pool.csv --save kept -o labelled.csv")
    command(capfd, "review", "labelled.csv", "-o", "review.xlsx")
    book = openpyxl.load_workbook("review.xlsx")
    header, *rows = book.active.rows
    label_column = [cell.value for cell in header].index("label")
    given = {text[:100]: label for text, label in zip(texts[:5], LABELS, strict=False)}
    for row in rows:
        row[label_column].value = given.get(row[0].value[:100])
    book.save("review.xlsx")
    parc(f"in.csv --text-column description {learnt_from} --checked review.xlsx -o out.csv")
    found = pl.read_csv("out.csv")
    assert found["checked"].to_list() == [True] * 5 + [False] and found["prediction"][:5].to_list() == LABELS[:5]
