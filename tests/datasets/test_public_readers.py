import pytest

from parc.datasets.catalog import catalog
from parc.datasets.public import read_public
from parc.datasets.target_data import public_bitext, public_dictionary
from parc.errors import ParcError


@pytest.fixture
def read(tmp_path):
    """Read a part from a mirror in which its files have the given contents."""

    def from_mirror(part, *contents):
        for name, content in zip(part.files, contents, strict=True):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content, encoding="utf-8")
        return read_public(part, tmp_path)

    return from_mirror


def test_a_dictionary_has_a_row_for_each_translation_and_no_notes(read):
    first = 'water\tji (noun)\nsay\t"ko\nstray line\nhe\t(a note)\nshe\ta [unclosed\ncar\tmobili / wotoro\nno\t\n'
    rows = read(public_dictionary("bm"), first, "water\tߖߌ\n")
    assert rows.select("text", "text_b").rows() == [
        ("ji", "water"),
        ('"ko', "say"),
        ("a", "she"),
        ("mobili", "car"),
        ("wotoro", "car"),
        ("ߖߌ", "water"),
    ]


def test_a_bitext_is_aligned_by_line(read):
    rows = read(public_bitext("bm"), "kelen\n\nsaba\n", "one\ntwo\nthree")
    assert rows.select("id", "text", "text_b").rows() == [("1", "kelen", "one"), ("3", "saba", "three")]
    with pytest.raises(ParcError, match="has 2 lines, and .* has 3"):
        read(public_bitext("bm"), "kelen\nfila\n", "one\ntwo\nthree\n")


def test_tweets_have_no_quoting(read):
    rows = read(catalog("afrisenti")["test", "rw"], 'tweet\tlabel\n""Yego"" ati\tpositive\n"Oya\tnegative\n')
    assert rows.select("text", "label").rows() == [('"Yego" ati', "positive"), ('"Oya', "negative")]


def test_headlines_are_read_without_the_topic_that_english_lacks(read):
    header = "category\theadline\ttext\turl\n"
    dev = header + 'religion\tA mass\t"Two\nlines"\tu\nsports\tA goal\tx\tu\n'
    rows = read(catalog("masakhanews")["pool", "en"], dev, header + "health\tA cure\tx\tu\n")
    assert rows.select("id", "text", "label").rows() == [("2", "A goal", "sports"), ("3", "A cure", "health")]


def test_the_english_pool_for_tweets_has_only_clear_sentiments(read):
    emotions = {"glad": "0,0,1,0,1", "sad": "0,1,0,1,0", "mixed": "1,0,1,0,0", "afraid": "0,1,0,0,0"}
    lines = [f"0,{text},{flags}" for text, flags in emotions.items()]
    lines += [f"0,fact {number},0,0,0,0,0" for number in range(400)]
    header = "id,text,anger,fear,joy,sadness,surprise"
    rows = read(catalog("afrisenti")["pool", "en"], "\n".join([header, *lines]))
    assert rows["label"].to_list() == ["positive", "negative", *["neutral"] * 300]
    backwards = read(catalog("afrisenti")["pool", "en"], "\n".join([header, *reversed(lines)]))
    assert set(backwards["text"]) == set(rows["text"])


def test_a_damaged_file_is_named(read):
    for part in (public_dictionary("ee"), catalog("masakhanews")["test", "ig"], catalog("afrisenti")["test", "ig"]):
        with pytest.raises(ParcError, match=r"\.tsv.*Copy the file again"):
            read(part, "<html>\n")


def test_a_mirror_must_exist_and_have_the_file(tmp_path):
    with pytest.raises(ParcError, match="the folder .*absent does not exist"):
        read_public(public_dictionary("ee"), tmp_path / "absent")
    with pytest.raises(ParcError, match=r"en_ee\.tsv does not exist"):
        read_public(public_dictionary("ee"), tmp_path)


def test_a_treebanks_sentences_are_joined_into_paragraphs(read):
    lines = ["# newpar id = reviews-1-p1", "# text = Good food.", "1\tGood", "", "# text = x = 1", ""]
    lines += ["# newpar id = email-2-p1", "# sent_id = email-2-1", "# text = Hello"]
    rows = read(catalog("ewt")["pool", "en"], "\n".join(lines))
    assert rows.select("text", "label").rows() == [("Good food. x = 1", "reviews"), ("Hello", "email")]
