"""Tagged sentences as people have them in files, and raw text as sentences and words."""

import json
import random

import polars as pl
import pytest
from tagged import TREEBANK

from parc.datasets.words.documents import Document
from parc.datasets.words.entities import Entity
from parc.datasets.words.files import read_sentences
from parc.datasets.words.labels import classes_in, with_classes
from parc.datasets.words.segmentation import LONGEST_SENTENCE, split_text
from parc.datasets.words.sentences import sentences_in
from parc.errors import ParcError
from parc.formats.file import TableFile

WORDS = [["Juma", "Ali", "yuko", "Dodoma", "Mjini", "Kati", "."], ["#", "1", "#leo"]]
TAGS = [["B-PER", "I-PER", "O", "B-LOC", "B-LOC", "I-LOC", "O"], ["O", "O", "O"]]
SCHEMES = {
    "IOB1": "I-PER I-PER O I-LOC B-LOC I-LOC O",
    "BIOES": "B-PER E-PER O S-LOC B-LOC E-LOC O",
    "BILOU": "B-PER L-PER O U-LOC B-LOC L-LOC O",
    "small letters": "b-per i-per o b-loc b-loc i-loc o",
    "suffixes": "PER-B PER-I 0 LOC-B LOC-B LOC-I 0",
    "underscores": "B_PER I_PER B-O B_LOC B_LOC I_LOC O",
}


def lines(form, tags=TAGS, between="\n"):
    blocks = [
        [form.format(at, *one) for at, one in enumerate(zip(*pair, strict=True), 1)]
        for pair in zip(WORDS, tags, strict=True)
    ]
    return between.join("\n".join(block) + "\n" for block in blocks)


def records(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


SPANS = [[0, 8, "PER"], [14, 20, "LOC"], [21, 31, "LOC"]]
TEXT = "Juma Ali yuko Dodoma Mjini Kati."
FILES = {
    "spaces.conll": lines("{1} {2}"),
    "tabs.iob2": lines("{1}\t{2}"),
    "masakhaner.txt": lines("{1} {2}"),
    "aligned.bio": lines("{1:12} {2}  "),
    "windows.conll": "\ufeff" + lines("{1}\t{2}", between=" \n\n\n").replace("\n", "\r\n"),
    "2003.conll": "-DOCSTART- -X- -X- O\n\n" + lines("{1} NNP B-NP {2}"),
    "uner.iob2": "# sent_id = 1\n" + lines("{0}\t{1}\t{2}\t-\tsam", between="\n# text = x\n"),
    "nested.tsv": lines("{0}\t{1}\t{2}\tO"),
    "header.tsv": "token\tlabel\n" + lines("{1}\t{2}"),
    "named.conll": "token\tner_tag\n" + lines("{1}\t{2}"),
    "numbered sentences.conll": lines("7\t{1}\t{2}"),
    "tag first.conll": lines("{2}\t{1}"),
    "outer and inner.conll": lines("{1}\t{2}\tO"),
    "names.csv": f"text,entities_PER,entities_LOC\n{TEXT},Juma Ali,Dodoma; Mjini Kati\n# 1 #leo,,\n",
    "comments.conll": "# newdoc\n# id = 7\n" + lines("{1} {2}"),
    "misc.conllu": lines("{0}\t{1}\t_\t_\t_\t_\t_\t_\t_\tNER={2}|X=y").replace("NER=O|", ""),
    "tokens.jsonl": records(*({"tokens": words, "ner_tags": tags} for words, tags in zip(WORDS, TAGS, strict=True))),
    **{f"{name}.conll": lines("{1} {2}", [tags.split(), TAGS[1]]) for name, tags in SCHEMES.items()},
    "doccano.jsonl": records({"text": TEXT, "label": SPANS}, {"text": "# 1 #leo", "label": []}),
    "spans.jsonl": records(
        {
            "text": TEXT,
            "spans": [{"start": max(0, start - 1), "end": end, "label": name} for start, end, name in SPANS],
        },
        {"text": "# 1 #leo", "spans": []},
    ),
}


def read(path, content, kind="entities"):
    path.write_text(content, newline="")
    return read_sentences(TableFile(path), kind)


@pytest.mark.parametrize("name", FILES)
def test_every_variant_gives_the_same_sentences(tmp_path, name):
    rows = with_classes(read(tmp_path / name, FILES[name]), "entities", ["LOC", "PER"], name)
    assert [(one.words, one.tags) for one in sentences_in(rows)] == list(zip(WORDS, TAGS, strict=True))


def test_a_treebank_gives_its_words_and_no_other_tokens(tmp_path):
    first, second = sentences_in(read(tmp_path / "a.conllu", TREEBANK, "parse"))
    assert first.words == ["Vamos", "nos", "a", "el", "mar", "."] and first.tags[4] == "NOUN/1/obl"
    assert len(second.words) == 6
    assert classes_in(read(tmp_path / "a.txt", TREEBANK, "pos"), "pos")[:3] == ["ADP", "CCONJ", "DET"]


def test_parts_of_speech_are_told_from_chunks_entities_and_lemmas(tmp_path):
    for form in ("{1} NN B-NP {2}", "{0}\t{1}\t{1}\tNN\t{2}"):
        assert classes_in(read(tmp_path / "a.conll", lines(form), "pos"), "pos") == ["NN"]
    assert read(tmp_path / "a.conll", lines("{1} {2}"), "pos")["label"].count() == 0


@pytest.mark.parametrize(
    "content, words",
    [
        ("Ele viu o João\n", ["Ele viu o João"]),
        ("an e-mail\n" * 3, ["an e-mail"] * 3),
        ("Nairobi KE\nLagos NG\nAccra GH\n", ["Nairobi KE", "Lagos NG", "Accra GH"]),
        ("Ali NNP\nruns VBZ\n\nGo VB\n", ["Ali runs", "Go"]),
        ("id\ttext" + "\tx" * 8 + "\n" + ("1\ta b" + "\t_" * 8 + "\n") * 9, ["a b"] * 9),
    ],
)
def test_only_a_column_of_tags_makes_a_text_file_conll(tmp_path, content, words):
    assert read(tmp_path / "a.txt", content, "pos")["text"].to_list() == words


def test_gold_is_found_after_many_untagged_sentences_and_without_types(tmp_path):
    rows = read(tmp_path / "a.conll", "a _\n\n" * 400 + "breast B\ncancer I\n. O\n")
    assert with_classes(rows, "entities", classes_in(rows, "entities"), None)["label"][-1] == "B-entity I-entity O"


def test_gold_spans_do_not_cut_a_test_sets_words(tmp_path):
    (tmp_path / "a.jsonl").write_text(
        records({"text": "Ali's Dodoma", "label": [[0, 3, "PER"], [6, 12, "LOC"]]}, {"text": ""})
    )
    rows = with_classes(
        read_sentences(TableFile(tmp_path / "a.jsonl"), "entities", to_test=True), "entities", ["LOC", "PER"], None
    )
    assert rows["text"].to_list() == ["Ali's Dodoma", None]
    assert sentences_in(rows[0])[0].tags == ["B-PER (within a word)", "B-LOC"]


def test_spaces_within_words_and_labels_survive(tmp_path):
    (sentence,) = sentences_in(read(tmp_path / "a.conll", "Hà Nội\tB-place name\nđẹp\tO\n"))
    assert (sentence.words, sentence.tags) == (["Hà Nội", "đẹp"], ["B-place name", "O"])


@pytest.mark.parametrize(
    "name, content, kind, message",
    [
        ("a.conll", "a O\n" * 20 + "b\n", "entities", "line 21: the line has 1 columns"),
        ("a.conll", "a\tO\n" * 20 + "b\n", "entities", "line 21: the word has no tag"),
        ("a.conll", "a B-PER\n" * 20 + "b PER\n", "entities", "line 21: 'PER' is no tag"),
        ("a.conll", "a,O\nb,B-PER\n", "entities", "line 1: put a tab or a space"),
        ("a.conll", "a O\n" * 20_001, "entities", "line 1: the sentence has over 20,000 lines"),
        ("a.conllu", TREEBANK.replace("\tir\t", "\t"), "pos", "line 5: CoNLL-U has 10 columns"),
        ("a.conllu", TREEBANK.replace("\n\n#", "\n#"), "pos", "line 14: the word's id is '1', where 7 is due"),
        ("a.conllu", TREEBANK.replace("\t5\tcase", "\t9\tcase"), "parse", "line 8: the head '9'"),
        ("a.conllu", TREEBANK.replace("\t0\troot", "\t5\troot"), "parse", "line 5: the heads form a cycle"),
        ("a.jsonl", records({"words": ["a"], "tags": ["X", "X"]}), "pos", "line 1: there are 1 words and 2 tags"),
        ("a.jsonl", records({"words": ["a"], "ner_tags": [3]}), "entities", "line 1: a tag must be its name"),
        ("a.jsonl", records({"text": "a b", "label": [[0, 9, "X"]]}), "entities", "line 1: the entity from 0 to 9"),
        ("a.jsonl", records({"text": "a b", "label": [[0, 3, "X"], [2, 3, "Y"]]}), "entities", "overlap"),
        (
            "a.jsonl",
            records({"text": "😀 Ali", "entities": [{"start": 3, "end": 6, "label": "X", "text": "Ali"}]}),
            "entities",
            "line 1: the entity 'Ali' is not at 3 to 6",
        ),
        ("a.csv", 'text,entities\na,[]\nb,"[{""start"": 0"\n', "entities", "line 3: a list is due"),
        (
            "a.csv",
            "text,entities,entities_PER\nAli,[],Ali\n",
            "entities",
            "line 2: the columns entities and entities_PER disagree",
        ),
        ("a.csv", "text,entities_PER\nAli,Juma\n", "entities", "line 2: the name 'Juma' is not in the text"),
        ("a.conll", "\n\n", "pos", "has no sentences"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_named_with_its_line(tmp_path, name, content, kind, message):
    with pytest.raises(ParcError, match=message):
        read(tmp_path / name, content, kind)


def test_parquet_holds_lists_too(tmp_path):
    pl.DataFrame({"tokens": WORDS, "ner_tags": TAGS}).write_parquet(tmp_path / "a.parquet")
    assert [one.tags for one in sentences_in(read_sentences(TableFile(tmp_path / "a.parquet"), "entities"))] == TAGS


@pytest.mark.parametrize(
    "text, expected",
    [
        ("Dkt. J. Ali alisema “ng'ombe”. Bw. Juma yuko!", ["Dkt|.|J|.|Ali|alisema|“|ng'ombe|”|.", "Bw|.|Juma|yuko|!"]),
        (
            "See https://a.org/x?y=1, or me@a.org... @ali #leo 3.5%",
            ["See|https://a.org/x?y=1|,|or|me@a.org|...|@ali|#leo|3.5|%"],
        ),
        ("A title\nIt is cut\nin two.", ["A|title", "It|is|cut|in|two|."]),
        ("Paris\u202f! @juma在北京 alifika.Juma COVID-19", ["Paris|!", "@juma|在|北京|alifika|.|Juma|COVID-19"]),
        ("ผมชื่อสมชาย", ["ผม|ชื่อ|สมชาย"]),
        ("我住在北京。你好", ["我|住在|北京|。", "你好"]),
        ("ሰላም ነው። ደህና", ["ሰላም|ነው|።", "ደህና"]),
        (" \u200b\n", []),
    ],
)
def test_text_is_cut_into_sentences_and_words(text, expected):
    assert ["|".join(sentence.words) for sentence in split_text(text)] == expected


def test_words_are_slices_of_the_text_and_cover_it():
    generator = random.Random(0)
    pieces = [
        "Ali",
        "é",
        "e\u0301",
        "😀",
        "👨‍👩‍👧",
        "𝐁",
        "北京",
        "สมชาย",
        "کتاب",
        ".",
        "Dr.",
        "-",
        "'",
        " ",
        "  ",
        "\r\n",
        "\t",
        "\u00a0",
        "1",
    ]
    for _ in range(200):
        text = "".join(generator.choices(pieces, k=generator.randint(0, 40)))
        sentences = split_text(text)
        assert all(
            text[slice(*span)] == word for one in sentences for word, span in zip(one.words, one.offsets, strict=True)
        )
        assert "".join("".join(word for one in sentences for word in one.words).split()) == "".join(text.split())
    assert [len(one.words) for one in split_text("a " * (LONGEST_SENTENCE + 1))] == [LONGEST_SENTENCE, 1]


def test_gold_spans_cut_words_and_join_sentences():
    document = Document.of_text("1", "Nairobi's Yahoo! Inc grew", [Entity(0, 7, "LOC"), Entity(10, 20, "ORG")])
    assert len(document.sentences) == 2
    (sentence,) = document.labelled_sentences()
    assert sentence.words == ["Nairobi", "'s", "Yahoo", "!", "Inc", "grew"]
    assert sentence.tags == ["B-LOC", "O", "B-ORG", "I-ORG", "I-ORG", "O"]
