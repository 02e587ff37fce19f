"""What the models read: the same words give the same text, however they were typed."""

import html
import html.entities
import unicodedata

import regex

# Letters in another shape: bold or circled ones, the Arabic forms and Chinese radicals of PDFs, ligatures. NFKC on the
# whole text would also take apart Thai and Lao vowels and Chinese punctuation, which the encoders know as they are.
SHAPES = ("font", "initial", "medial", "final", "isolated", "circle", "square", "wide", "narrow")
ANY_SHAPE = "".join(rf"\p{{Decomposition_Type={shape}}}" for shape in SHAPES)
RESHAPED = regex.compile(
    rf"[[[{ANY_SHAPE}]--[\p{{P}}\p{{Extended_Pictographic}}]]"
    r"\p{Block=AlphabeticPresentationForms}\p{Block=KangxiRadicals}Ⓜ]+",
    regex.V1,
)
# Soft hyphens, direction marks, controls, the Arabic stretching stroke and strike-through. The joiners are spelling, and
# a zero-width space parts words in the scripts that write no spaces.
DECORATION = regex.compile(
    r"[[\p{Cf}\p{Cc}\u0640\u0336]--[\s\u200b\u200c\u200d\U000e0020-\U000e007f]]"
    r"|(?<![\p{Line_Break=SA}\p{Han}])\u200b",
    regex.V1,
)
VISIBLE = regex.compile(r"[^\s\p{Default_Ignorable_Code_Point}\u2800]")
# With its semicolon only: html.unescape would also read the "&reg" of "&region=".
ENTITY = regex.compile(r"&(?:amp;)*#?\w{1,31};")

# Cherokee is ordinarily written in what Unicode calls its capitals.
CAPITAL = r"[\p{Lu}--\p{Cherokee}]"
WORD_IN_CAPITALS = rf"{CAPITAL}[{CAPITAL}\p{{M}}\p{{Lm}}[\p{{Ll}}--\p{{Changes_When_Uppercased}}]ß]*+(?!\p{{L}})"
BETWEEN_WORDS = r"\P{L}++"
# A whole text of three capitals or more, or four such words in a row. Fewer are mostly abbreviations.
IN_CAPITALS = regex.compile(
    rf"\A(?=(?:\P{{Lu}}{{0,20}}+\p{{Lu}}){{3}})\P{{L}}*+(?:{WORD_IN_CAPITALS}\P{{L}}*+)++\Z"
    rf"|(?<![\p{{L}}\p{{M}}]){WORD_IN_CAPITALS}(?:{BETWEEN_WORDS}{WORD_IN_CAPITALS}){{3,}}+",
    regex.V1,
)
# A headline capitalises all its words bar the short ones.
CAPITALISED = regex.compile(r"(?<![\p{L}\p{M}/@#])\p{Lu}[\p{Ll}\p{M}]*+(?!\p{L})")
LONG_CAPITALISED = regex.compile(r"(?<!\S)\p{Lu}\p{M}*(?:\p{Ll}\p{M}*){3}")
LONG_UNCAPITALISED = regex.compile(r"(?<!\S)(?!https?:|www\.)(?:[\p{Ll}\p{Lo}]\p{M}*){4}")
FEWEST_IN_HEADLINE = 4  # long words; fewer are as likely a name
SENTENCE_START = regex.compile(r"(?:\A\P{L}*|[.!?]\s+)\K\p{L}")


def normalise(text: str | None) -> str | None:
    """None for a text with nothing to read."""
    if not text:
        return None
    if "&" in text:
        text = ENTITY.sub(_unescape, text)
    if not (text.isascii() and text.isprintable()):
        text = RESHAPED.sub(lambda letters: unicodedata.normalize("NFKC", letters[0]), text)
        text = DECORATION.sub("", text)
        text = unicodedata.normalize("NFC", text).replace("\r\n", "\n")
        if not VISIBLE.search(text):
            return None
    if not text.islower():
        text = IN_CAPITALS.sub(lambda words: _capitalise_sentences(_lower(words[0])), text)
        if not LONG_UNCAPITALISED.search(text) and len(LONG_CAPITALISED.findall(text)) >= FEWEST_IN_HEADLINE:
            text = _capitalise_sentences(CAPITALISED.sub(lambda word: _lower(word[0]), text))
    return text.strip() or None


def _unescape(entity: regex.Match[str]) -> str:
    """A text that went through a web page twice has "&amp;#39;"."""
    name = entity[0][1:-1].rpartition(";")[2]
    if name.startswith("#") or f"{name};" in html.entities.html5:
        return html.unescape(f"&{name};")
    return entity[0]


def _lower(text: str) -> str:
    return text.replace("İ", "i").lower()  # Turkish; Python would leave it a second dot


def _capitalise_sentences(text: str) -> str:
    return unicodedata.normalize("NFC", SENTENCE_START.sub(lambda letter: letter[0].title(), text))
