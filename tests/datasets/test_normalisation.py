"""The models read the same words alike, however they were typed. Outputs keep them as typed."""

import random
import unicodedata

import numpy as np
import polars as pl
import pytest
from project import POOL, ROOT, read, write_csv

from parc import Classifier
from parc.datasets.normalisation import normalise

PLAIN = "The fine was paid. It is great"


def in_style(text, style):
    def styled(letter):
        case = "CAPITAL" if letter.isupper() else "SMALL"
        return unicodedata.lookup(style.format(case, letter.upper())) if letter.isalpha() else letter

    return "".join(map(styled, text))


def presentation_forms(text):
    forms = {
        unicodedata.normalize("NFKC", chr(code)): chr(code) for code in [*range(0xFB50, 0xFC00), *range(0xFE80, 0xFEF5)]
    }
    return "".join(forms.get(letter, letter) for letter in text)


def entities(text):
    return "".join(f"&#{ord(letter)};" for letter in text)


def enclosed(text, first):
    return "".join(chr(first + ord(one) - ord("a")) if one.isalpha() else one for one in text.lower())


TYPED = [
    PLAIN.upper(),
    in_style(PLAIN, "MATHEMATICAL SANS-SERIF BOLD {} {}"),
    in_style(PLAIN.upper(), "MATHEMATICAL BOLD {} {}"),
    in_style(PLAIN, "FULLWIDTH LATIN {} LETTER {}"),
    in_style(PLAIN, "CIRCLED LATIN {} LETTER {}"),
    PLAIN.replace("fi", "\ufb01").replace("paid", "pa\u00adi\u200bd"),
    entities(PLAIN),
    entities(PLAIN).replace("&", "&amp;"),
]
STYLED = [
    "ᴛʜᴇ ғɪɴᴇ ᴡᴀs ᴘᴀɪᴅ. ɪᴛ ɪꜱ ɢʀᴇᴀᴛ",
    *(enclosed(PLAIN, ord(a)) for a in "🄰🅐🅰🄐"),
    *("".join(one + chr(line) for one in PLAIN) for line in range(0x332, 0x339)),
    PLAIN.replace(" ", "\u200b"),
    "\u200b".join(PLAIN),
]


@pytest.mark.parametrize("text", STYLED)
def test_styled_letters_are_plain(text):
    assert normalise(text) == PLAIN


def test_small_letters_in_brackets_are_plain():
    assert normalise(enclosed(PLAIN, ord("⒜"))) == PLAIN.lower()


def test_each_way_in_reads_them_as_the_plain_text(parc, tmp_path, retriever):
    write_csv(tmp_path / "pool.csv", [(f"{text} at home".upper(), label) for text, label in POOL])
    write_csv(tmp_path / "in.csv", [(text,) for text in [PLAIN, *TYPED, "\u200b", "&nbsp;"]], ["text"])
    assert "2 of 11 rows have no text" in parc("in.csv --pool pool.csv -o out.csv")
    rows = read("out.csv")[:-2]
    assert [row["text"] for row in rows] == [PLAIN, *TYPED] and rows[0]["nearest_text"].isupper()
    assert len({(row["prediction"], row["confidence"]) for row in rows}) == 1

    texts, labels = zip(*POOL, strict=True)
    fitted = Classifier(retriever=retriever, precision="fp32").fit(
        [f"{text} at home".capitalize() for text in texts], labels
    )
    explained = fitted.explain(TYPED)
    assert explained["text"].to_list() == TYPED
    np.testing.assert_allclose(explained["confidence"], float(rows[0]["confidence"]), atol=1e-4)


@pytest.mark.parametrize(
    "text",
    [
        "น้ำทำให้ชีวิตดำรงอยู่",
        "今天，天气很好！",
        "తె\u200cలుగు 👨\u200d🔧 ❤️ ™",
        "ខ្ញុំ\u200bទៅ",
        "ᏣᎳᎩ ᎦᏬᏂᎯᏍᏗ",
        "The US, UK and EU met NATO.",
        "AT&T; see ?a=1&region=2 &foo;",
        "x² ½",
        "blood group 🅰️, 🅿️ here, ⒜ first",
        "nɪ bɪɪ ʀa, ǫǫ, ғылым",
        "ma\u0332a\u0332 ≠ mo",
        "New York Times",
        "Samia Suluhu Hassan amekutana na William Ruto",
    ],
)
def test_ordinary_spelling_is_left_alone(text):
    assert normalise(text) == text


def test_capitals_inside_a_text_and_in_other_alphabets():
    assert normalise("@ali BEI YA MAFUTA IMEPANDA https://t.co/Ab") == "@ali Bei ya mafuta imepanda https://t.co/Ab"
    assert normalise("BEI JUU https://t.co/Ab") == "Bei juu https://t.co/Ab"
    assert normalise("@Ali BEI JUU @juma_K SANA #bei") == "@Ali Bei juu @juma_K sana #bei"
    assert normalise("Bei ya Mafuta Imepanda Tena, Yasema EWURA") == "Bei ya mafuta imepanda tena, yasema EWURA"
    assert [normalise(text) for text in ("İYİ GÜNLER", "ДОБРЫЙ ДЕНЬ")] == ["Iyi günler", "Добрый день"]


@pytest.mark.parametrize("seed", range(3))
def test_normalising_twice_changes_nothing(seed):
    generator = random.Random(seed)
    pieces = ["HABARI", "za", "Leo", " ", ". ", "\u200b", "ﬁ", "𝐀", "é", "E\u0301", "中", "&lt;", "7", "\n"]
    for _ in range(300):
        once = normalise("".join(generator.choices(pieces, k=8)))
        assert once is None or normalise(once).casefold() == once.casefold()


@pytest.mark.real
def test_the_default_encoders_lose_nothing_to_how_a_text_was_typed():
    pool, swahili, urdu = (pl.read_csv(ROOT / f"resources/demo/topic/{name}.csv") for name in ("pool", "sw", "ur"))
    fitted = Classifier(cache=False).fit(pool["text"], pool["label"])
    for rows, retype in ((swahili, str.upper), (urdu, presentation_forms), (urdu, entities)):
        assert fitted.predict(list(map(retype, rows["text"]))).tolist() == fitted.predict(rows["text"]).tolist()
    alone = Classifier(retriever="labse", cache=False).fit(pool["text"], pool["label"])
    assert not np.allclose(alone.predict_proba(swahili["text"]), fitted.predict_proba(swahili["text"]), atol=1e-3)
