"""Cut a text into words, and spell each so that its usual variants become one."""

import unicodedata
from functools import lru_cache

import regex

# Tone and vowel marks that writers often leave out, joiners and apostrophes. Indic vowel signs are letters, and stay.
OPTIONAL_MARKS = regex.compile(
    r"[\u0300-\u036f\u1dc0-\u1dff\u064b-\u065f\u0670\u0591-\u05c7\u07eb-\u07f3\u200c\u200d'’‘ʼʻ`ꞌ]"
)
# What people type where their keyboard lacks a letter.
PLAIN_LETTERS = str.maketrans(
    dict(zip("ɛɔͻəǝɓɗɖđƙƴƒʋɣɩɨʊʉıłøħيك", "eooeebdddkyfvgiiuuilohیک", strict=True)) | {"ɲ": "ny", "ŋ": "ng"}
)
UNSPACED = regex.compile(r"[\p{Line_Break=SA}\p{Han}\p{Hiragana}\p{Katakana}]")  # scripts with no spaces
# In those a token is one letter with its marks, so that their words are matched as phrases.
TOKEN = regex.compile(
    rf"""{UNSPACED.pattern} \p{{M}}*
    | [[\p{{L}}\p{{M}}\p{{N}}]--{UNSPACED.pattern}]+ (?: ['’‘ʼ`] [\p{{L}}\p{{M}}]+ )*
    | [.,!?]
    | \p{{Extended_Pictographic}}""",
    regex.VERSION1 | regex.VERBOSE,
)
BETWEEN_UNSPACED = regex.compile(rf"(?<={UNSPACED.pattern}\p{{M}}*) (?={UNSPACED.pattern})")
PUNCTUATION = frozenset(".,!?")
MOST_CHARACTERS = 2000  # that are read of a text, which is more than the encoders read

FUNCTION_WORDS = frozenset(
    regex.findall(
        r"\S+",
        """a an the of to in at on for by with from and or is are was were be been am it its it's that this these those
        as than will would has have had he she they we you i him her them his their our your me my us there who which
        do does did so oh ok okay yes etc""",
    )
)


@lru_cache(maxsize=200_000)
def fold(word: str) -> str:
    return OPTIONAL_MARKS.sub("", unicodedata.normalize("NFD", word.casefold())).translate(PLAIN_LETTERS)


def tokens(text: str) -> list[str]:
    """As they were typed, with the punctuation that ends a clause."""
    return [token for token in TOKEN.findall(text[:MOST_CHARACTERS]) if fold(token)]


def folded_words(text: str) -> list[str]:
    return [fold(token) for token in tokens(text) if token not in PUNCTUATION]


def closed_up(text: str) -> str:
    """Without the spaces that joining tokens has put into a script that has none."""
    return BETWEEN_UNSPACED.sub("", text)


def folded_text(text: str) -> str:
    return closed_up(" ".join(folded_words(text)))
