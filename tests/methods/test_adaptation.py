"""Dictionaries, bitexts and checked rows, through Python, the command and the grid."""

import subprocess
import sys

import invented
import numpy as np
import polars as pl
import pytest
from invented import translated
from project import AWKWARD, ROOT, read, write_csv

from parc import Classifier
from parc.errors import ParcError

POOL = invented.english(0, 20)
ENGLISH, LABELS = invented.english(1, 15)
QUERIES = translated("ee", ENGLISH)
SENTENCES = invented.english(2, 40)[0]
BITEXT = list(zip(translated("ee", SENTENCES), SENTENCES, strict=True))
CHECKED = translated("ee", invented.english(3, 10)[0]), invented.english(3, 10)[1]
HELP = {
    "dictionary": ({"dictionary": invented.dictionary("ee")}, {}, "--dictionary words.csv"),
    "language": ({"language": "Ewe", "mirror": "mirror"}, {}, "--language ewe_Latn --mirror mirror"),
    "bitext": ({}, {"bitext": BITEXT}, "--bitext bitext.csv"),
    "checked": ({}, {"checked": CHECKED}, "--checked checked.csv"),
    "all": (
        {"dictionary": invented.dictionary("ee")},
        {"bitext": BITEXT, "checked": CHECKED},
        "--dictionary words.csv --bitext bitext.csv --checked checked.csv",
    ),
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, parc, project):
    monkeypatch.chdir(tmp_path)
    invented.write_mirror(tmp_path / "mirror", "ee", "fj")
    write_csv(tmp_path / "pool.csv", list(zip(*POOL, strict=True)))
    write_csv(tmp_path / "in.csv", list(zip(QUERIES, LABELS, strict=True)))
    write_csv(tmp_path / "bitext.csv", BITEXT, ["text", "text_b"])
    write_csv(tmp_path / "checked.csv", [*zip(*CHECKED, strict=True), ("not yet looked at", None)])
    words = [(word, *entry) for word, entry in invented.dictionary("ee").items()]
    write_csv(tmp_path / "words.csv", words, ["word", "translation"])


@pytest.fixture
def make(retriever):
    return lambda *method, **options: Classifier(*method, retriever=retriever, precision="fp32", **options)


def probabilities(name="out.csv"):
    return pl.read_csv(name).select("^p_.*$").to_numpy()


@pytest.mark.parametrize("kind", HELP)
def test_each_kind_of_help_teaches_a_language_and_is_saved(parc, make, kind):
    settings, data, options = HELP[kind]
    assert make().fit(*POOL).score(QUERIES, LABELS) < 0.6
    classifier = make(**settings).fit(*POOL, **data)
    assert classifier.score(QUERIES, LABELS) > 0.9
    expected = classifier.predict_proba(QUERIES)
    np.testing.assert_allclose(classifier.predict_proba(QUERIES[4:5]), expected[4:5], atol=1e-4)
    assert len(classifier.predict(AWKWARD)) == len(AWKWARD)

    parc(f"in.csv --pool pool.csv {options} --save saved --probabilities -o out.csv")
    np.testing.assert_allclose(probabilities(), expected, atol=1e-3)
    assert ("gloss" in read("out.csv")[0]) == (kind != "checked")
    parc("in.csv --load saved --probabilities -o again.csv")
    assert read("again.csv") == read("out.csv")


@pytest.mark.parametrize("kind", HELP)
@pytest.mark.parametrize("pool", [[" ".join(words[:7]) for words in invented.TOPICS.values()], None])
def test_auto_unlabeled_takes_the_same(make, kind, pool):
    settings, data, _ = HELP[kind]
    descriptions = {topic: " ".join(words) for topic, words in invented.TOPICS.items()}
    plain = make(labels=descriptions).fit(pool).score(QUERIES, LABELS)
    assert make(labels=descriptions, **settings).fit(pool, **data).score(QUERIES, LABELS) > plain + 0.2


def test_a_dictionary_of_another_language_changes_nothing(make):
    helped = make(dictionary={"goat": "мбузи", "bank": "банк"}).fit(*POOL)
    np.testing.assert_allclose(helped.predict_proba(QUERIES), make().fit(*POOL).predict_proba(QUERIES), atol=1e-6)


def test_the_shares_of_the_checked_rows_are_not_learnt(make):
    texts, labels = invented.english(3, 40)
    kept = [at for at, label in enumerate(labels) if label == "sport" or at < 15]
    checked = translated("ee", [texts[at] for at in kept]), [labels[at] for at in kept]
    assert make().fit(*POOL, checked=checked).predict(QUERIES).tolist().count("sport") < 20


@pytest.mark.parametrize("pool", [POOL, (None, None)])
def test_checked_rows_of_one_class_change_no_other_row(make, pool):
    plain = make(labels=list(invented.TOPICS)).fit(*pool).predict_proba(QUERIES)
    found = make(labels=list(invented.TOPICS)).fit(*pool, checked=(QUERIES[:3], ["sport"] * 3)).predict_proba(QUERIES)
    np.testing.assert_allclose(found, [[0, 0, 1]] * 3 + plain[3:].tolist(), atol=1e-5)


def test_a_checked_row_keeps_its_label_is_marked_and_is_not_scored(parc, tmp_path):
    write_csv(tmp_path / "more.csv", [(QUERIES[0], "money"), (f" {QUERIES[0]} ", "SPORT ")], ["Text", "Label"])
    printed = parc("in.csv --pool pool.csv --checked checked.csv --checked more.csv --threshold 0.99 -o out.csv")
    first, *others = read("out.csv")
    assert (first["prediction"], float(first["confidence"]), first["checked"].lower()) == ("sport", 1, "true")
    assert {row["checked"].lower() for row in others} == {"false"}
    assert "keep their last" in printed and f"on {len(others)} rows" in printed


@pytest.mark.parametrize("line", ["{}: {}", "{}, {}", "{} = {}", "to {} (n.)\t{}"])
def test_a_dictionary_as_people_write_it(make, tmp_path, line):
    lines = [line.format(word, *entry) for word, entry in invented.dictionary("ee").items()]
    (tmp_path / "words.txt").write_text("\n".join(lines))
    assert make(dictionary="words.txt").fit(*POOL).score(QUERIES, LABELS) > 0.9


def test_a_dictionary_the_wrong_way_round_is_reported(parc, tmp_path):
    write_csv(tmp_path / "swapped.csv", pl.read_csv("words.csv").rows(), ["translation", "word"])
    assert "covers too little of 45 of 45 rows" in parc("in.csv --pool pool.csv --dictionary swapped.csv -o out.csv")


def test_a_bitext_that_translates_nothing_is_refused(make):
    english = [" ".join([sentence] * (1 + 7 * at % 5)) for at, sentence in enumerate(SENTENCES)]
    texts = translated("ee", english)
    assert make().fit(*POOL, bitext=(texts, english)).score(QUERIES, LABELS) > 0.9
    with pytest.raises(ParcError, match="has slipped"):
        make().fit(*POOL, bitext=(texts[1:], english[:-1]))
    with pytest.raises(ParcError, match="the same text twice"):
        make().fit(*POOL, bitext=(texts, texts))


def test_a_bitext_may_be_a_file_and_its_incomplete_rows_are_counted(make, tmp_path, caplog):
    write_csv(tmp_path / "gaps.csv", [*BITEXT, ("alone", None)], ["text", "text_b"])
    expected = make().fit(*POOL, bitext=BITEXT).predict_proba(QUERIES)
    np.testing.assert_allclose(make().fit(*POOL, bitext="gaps.csv").predict_proba(QUERIES), expected, atol=1e-6)
    assert f"in 1 of its {len(BITEXT) + 1} rows" in caplog.text


def test_a_dictionary_of_another_language_does_not_vouch_for_a_small_bitext(make):
    one_use_a_word = [(*entry, word) for word, entry in invented.dictionary("ee").items()]

    def reliability(dictionary):
        arrays = make(dictionary=dictionary).fit(*POOL, bitext=one_use_a_word).fitted_.state.arrays
        (value,) = [float(array) for name, array in arrays.items() if name.endswith("reliability")]
        return value

    assert reliability({"dog": "собака"}) == reliability(None) < 0.5
    assert reliability(invented.dictionary("ee")) == 1


def test_python_refuses_what_it_would_otherwise_ignore(make):
    with pytest.raises(ParcError, match="no word with a translation"):
        make(dictionary={"dog": None}).fit(*POOL)
    with pytest.raises(ParcError, match="fitted for the language 'ee'"):
        make(language="Ewe", mirror="mirror").fit(*POOL).set_params(language="fj").predict(QUERIES)


def test_our_own_csv_can_be_filled_in_and_an_output_is_as_private_as_that(parc, tmp_path):
    pl.DataFrame({"text": [f"@user {text}" for text in QUERIES]}).write_ndjson("in.jsonl")
    parc("in.jsonl --pool pool.csv -o first.csv")
    notes = ["a note", *[None] * 19]
    pl.read_csv("first.csv").head(20).with_columns(label=pl.Series(LABELS[:20]), text_b=pl.Series(notes)).write_csv(
        "mine.csv"
    )
    (tmp_path / "mine.csv").chmod(0o600)
    parc("in.jsonl --pool pool.csv --checked mine.csv -o out.csv")
    assert pl.read_csv("out.csv")["checked"].to_list() == [True] * 20 + [False] * 25
    assert (tmp_path / "out.csv").stat().st_mode & 0o077 == 0


def test_checked_rows_in_a_column_of_one_language_act_as_with_that_language_named(parc, tmp_path):
    write_csv(tmp_path / "in.csv", [(text, "ee") for text in QUERIES], ["text", "lang"])
    common = "in.csv --pool pool.csv --mirror mirror --checked checked.csv --probabilities"
    parc(f"{common} --language ee -o out.csv")
    parc(f"{common} --language-column lang -o again.csv")
    np.testing.assert_allclose(probabilities("again.csv"), probabilities(), atol=1e-4)


def test_each_row_gets_its_own_languages_dictionary(parc, make, tmp_path):
    fijian = translated("fj", ENGLISH)
    rows = [(text, "ewe") for text in QUERIES] + [(text, "Fijian") for text in fijian]
    write_csv(tmp_path / "in.csv", [*rows, (QUERIES[0], None), (QUERIES[0], "Klingonese")], ["text", "lang"])
    printed = parc("in.csv --pool pool.csv --language-column lang --mirror mirror --save s --probabilities -o out.csv")
    assert "'Klingonese'" in printed and "GATITOS" in printed
    expected = [
        make(language="ee", mirror="mirror").fit(*POOL).predict_proba(QUERIES),
        make(language="fj", mirror="mirror").fit(*POOL).predict_proba(fijian),
        make().fit(*POOL).predict_proba([QUERIES[0]] * 2),
    ]
    np.testing.assert_allclose(probabilities(), np.concatenate(expected), atol=1e-3)
    assert read("out.csv")[0]["gloss"].split() == ENGLISH[0].split()[::-1]

    assert "--language-column" in parc("in.csv --load s", fails=True)
    parc("in.csv --load s --language-column lang --probabilities -o again.csv")
    assert read("again.csv") == read("out.csv")
    loaded = Classifier.load("s", precision="fp32")
    with pytest.raises(ParcError, match="Set its `language`"):
        loaded.predict(fijian)
    np.testing.assert_allclose(loaded.set_params(language="fij").predict_proba(fijian), expected[1], atol=1e-3)


def test_a_grid_adapts_one_fit_to_each_language_and_never_learns_a_test_row(project, make, tmp_path):
    write_csv(tmp_path / "own-pool.csv", [*zip(*CHECKED, strict=True), (QUERIES[0], "money")])
    write_csv(tmp_path / "bitext.csv", [*BITEXT, (QUERIES[1], ENGLISH[1])], ["text", "text_b"])
    project.config["mirror"] = "mirror"
    project.config["tasks"]["tickets"] = {
        "pool": {"en": "pool.csv", "ee": "own-pool.csv"},
        "test": {"ee": "in.csv", "sw": "in.csv"},
        "bitext": {"ee": "bitext.csv"},
    }
    grid = project.grid | {"methods": "auto", "languages": ["ee", "sw"]}
    project.config["experiments"]["mine"] = [
        grid | {"adapt": ["none", "dictionary", "bitext"]},
        grid | {"languages": "ee", "adapt": "bitext", "pairs": 40},
        grid | {"languages": "ee", "shots": [10, 30], "seeds": [0, 1]},
    ]
    assert project.build("report.html").jobs["fit"] == 1
    assert "has no dictionary for sw" in project.path("report.html").read_text()

    def found(**cell):
        rows = project.predictions().filter(pl.col("pairs").is_null(), **{"language": "ee", "shots": 0} | cell)
        return rows.select("^p_.*$").to_numpy()

    for kind, cell in {"language": {"adapt": "dictionary"}, "bitext": {"adapt": "bitext"}}.items():
        expected = make(**HELP[kind][0]).fit(*POOL, **HELP[kind][1]).predict_proba(QUERIES)
        np.testing.assert_allclose(found(**cell), expected, atol=1e-3)
    expected = make().fit(*POOL, checked=CHECKED).predict_proba(QUERIES)
    np.testing.assert_allclose(found(shots=30, seed=1), expected, atol=1e-3)
    assert not np.allclose(found(shots=10, seed=0), found(shots=10, seed=1))
    np.testing.assert_array_equal(found(language="sw", adapt="dictionary"), found(language="sw", adapt="none"))


@pytest.mark.real
def test_real_encoders_doubt_what_they_cannot_read_and_say_what_would_help(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-m", "parc", *arguments, "--pool", ROOT / "resources/demo/topic/pool.csv"]
        return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout

    swahili = pl.read_csv(ROOT / "resources/demo/topic/sw.csv")["text"].to_list()
    off_topic = ["Paka amelala juu ya kiti.", "Please close the window when you leave.", "Kesho kuna upepo.", "???"]
    to_tifinagh = str.maketrans({chr(ord("a") + at): chr(0x2D30 + at) for at in range(26)})
    unreadable = [text.lower().translate(to_tifinagh) for text in swahili]
    rows = [(text, "sw") for text in swahili + off_topic] + [(text, "ee") for text in unreadable]
    write_csv(tmp_path / "in.csv", rows, ["text", "lang"])

    printed = run("classify", "in.csv", "-o", "out.csv")
    assert printed.count("warning") == 1 and "all but unknown to the encoders" in printed and "--language" in printed
    confidence = pl.read_csv("out.csv")["confidence"]
    assert confidence[: len(swahili)].median() > 0.9 and confidence[len(swahili) :].max() < 0.6

    run("classify", "in.csv", "-o", "out.csv", "--method", "auto-unlabeled", "--labels", "business,health,sports")
    confidence = pl.read_csv("out.csv")["confidence"]
    assert confidence[: len(swahili)].median() > 0.9 and confidence[len(swahili) :].max() < 0.6

    write_csv(tmp_path / "one.csv", [(unreadable[0], "business"), (unreadable[-1], "sports")])
    assert "all but unknown" in run("classify", "in.csv", "-o", "out.csv", "--checked", "one.csv")
    assert pl.read_csv("out.csv").filter(~pl.col("checked"))["confidence"][len(swahili) :].max() < 0.6

    printed = run("diagnose", "in.csv", "--language-column", "lang", "--mirror", "mirror")
    assert "sw (Swahili): The encoders can read most rows. There is no public dictionary." in printed
    assert "ee (Ewe): The encoders can hardly read 100% of the rows. The dictionary (GATITOS) covers 0%" in printed
