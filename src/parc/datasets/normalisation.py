"""What the models read: the same words give the same text, however they were typed."""

import html
import html.entities
import re
import unicodedata
from string import ascii_lowercase, ascii_uppercase

import regex

from parc.datasets.capitals import capitalise_sentences, in_sentence_case

# Letters in another shape: bold or circled ones, the Arabic forms and Chinese radicals of PDFs, ligatures. NFKC on the
# whole text would also take apart Thai and Lao vowels and Chinese punctuation, which the encoders know as they are.
SHAPES = ("font", "initial", "medial", "final", "isolated", "circle", "square", "wide", "narrow")
ANY_SHAPE = "".join(rf"\p{{Decomposition_Type={shape}}}" for shape in SHAPES)
RESHAPED = regex.compile(
    rf"[[[{ANY_SHAPE}]--[\p{{P}}\p{{Extended_Pictographic}}]]"
    r"\p{Block=AlphabeticPresentationForms}\p{Block=KangxiRadicals}Ⓜ]+",
    regex.V1,
)
# Letters in squares, black circles or brackets. One alone is an emoji or numbers a list, so it takes two in a row.
ENCLOSED_ALPHABETS = {0x249C: ascii_lowercase} | dict.fromkeys([0x1F110, 0x1F150, 0x1F170], ascii_uppercase)
ENCLOSED = {start + at: one for start, alphabet in ENCLOSED_ALPHABETS.items() for at, one in enumerate(alphabet)}
ENCLOSED_LETTER = regex.compile(rf"([{''.join(map(chr, ENCLOSED))}])\ufe0f?")
ENCLOSED_WORD = regex.compile(ENCLOSED_LETTER.pattern * 2)
# Unicode lacks some small capitals, and look-alikes stand in for them. Those from IPA are letters in some languages.
SMALL_CAPITALS = "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡʏᴢ"
FROM_SMALL_CAPITALS = str.maketrans(f"{SMALL_CAPITALS}ғǫ", "abcdefghijklmnopqrstuvwyzfq")
SMALL_CAPITALS_RUN = regex.compile(rf"(?<![ғǫ])[ғǫ]*+[{SMALL_CAPITALS}][{SMALL_CAPITALS}ғǫ]*")
NOT_IPA = rf"[[{SMALL_CAPITALS}]--\p{{Block=IPAExtensions}}]"
SMALL_CAPITALS_WORD = regex.compile(rf"{NOT_IPA}(?:[{SMALL_CAPITALS}]|(?<=[{SMALL_CAPITALS}].))", regex.V1)
# Underlining and strike-through. Some languages underline a letter or two, so it takes three in a row.
LINE = regex.compile(r"[\u0332-\u0338]")
LINED_WORD = regex.compile(rf"{LINE.pattern}(?:\p{{M}}{{0,3}}\P{{M}}\p{{M}}{{0,3}}?{LINE.pattern}){{2}}")
# In the scripts that write no spaces, a zero-width one is no stand-in for a space.
SPACED_SCRIPT = r"[^\s\u200b\p{Line_Break=SA}\p{Han}\p{Hiragana}\p{Katakana}\p{Tibetan}]"
ZERO_WIDTH_GAP = regex.compile(rf"(?<={SPACED_SCRIPT})\u200b++(?={SPACED_SCRIPT})")
SHORTEST_MEAN_WORD = 2.5  # characters; gaps that come oftener are between letters
# One quick search spares ordinary text the four above.
MAY_BE_STYLED = re.compile(r"[\u0332-\u0338\u200b\u1d00-\u1d22\u249c-\u24b5\ua730-\ua7af\U0001f110-\U0001f189]")
# Soft hyphens, direction marks, controls, the Arabic stretching stroke and strike-through.
# The joiners are spelling, and a zero-width space parts words in the scripts that write no spaces.
DECORATION = regex.compile(
    r"[[\p{Cf}\p{Cc}\u0640\u0336]--[\s\u200b\u200c\u200d\U000e0020-\U000e007f]]"
    r"|(?<![\p{Line_Break=SA}\p{Han}])\u200b",
    regex.V1,
)
VISIBLE = regex.compile(r"[^\s\p{Default_Ignorable_Code_Point}\u2800]")
# With its semicolon only: html.unescape would also read the "&reg" of "&region=".
ENTITY = regex.compile(r"&(?:amp;)*#?\w{1,31};")


def normalise(text: str | None) -> str | None:
    """None for a text with nothing to read."""
    plain = in_plain_characters(text)
    return plain and in_sentence_case(plain)


def in_plain_characters(text: str | None) -> str | None:
    """The same, with its capitals as they are."""
    if not text:
        return None
    if "&" in text:
        text = ENTITY.sub(_unescape, text)
    if not (text.isascii() and text.isprintable()):
        text = RESHAPED.sub(lambda letters: unicodedata.normalize("NFKC", letters[0]), text)
        if MAY_BE_STYLED.search(text):
            text = _unstyled(text)
        text = DECORATION.sub("", text)
        text = unicodedata.normalize("NFC", text).replace("\r\n", "\n")
        if not is_visible(text):
            return None
    return text.strip() or None


def is_visible(text: str) -> bool:
    return VISIBLE.search(text) is not None


def _unstyled(text: str) -> str:
    """Without the styles whose characters also have an ordinary use."""
    if LINED_WORD.search(text):
        text = LINE.sub("", unicodedata.normalize("NFC", text))  # which first makes one sign of "≠"
    if _has_zero_width_spacing(text):
        text = ZERO_WIDTH_GAP.sub(" ", text)
    if ENCLOSED_WORD.search(text):
        text = ENCLOSED_LETTER.sub(lambda letter: letter[1].translate(ENCLOSED), text)
    if SMALL_CAPITALS_WORD.search(text):
        text = SMALL_CAPITALS_RUN.sub(lambda run: run[0].translate(FROM_SMALL_CAPITALS), text)
        text = capitalise_sentences(text)
    return text


def _has_zero_width_spacing(text: str) -> bool:
    gaps = len(ZERO_WIDTH_GAP.findall(text))
    spaces = len(text.split()) - 1
    characters = len(text) - text.count("\u200b")
    return gaps > spaces and characters / (gaps + spaces + 1) >= SHORTEST_MEAN_WORD


def _unescape(entity: regex.Match[str]) -> str:
    """A text that went through a web page twice has "&amp;#39;"."""
    name = entity[0][1:-1].rpartition(";")[2]
    if name.startswith("#") or f"{name};" in html.entities.html5:
        return html.unescape(f"&{name};")
    return entity[0]
