"""Text in capitals, and headlines in Title Case, as sentence case."""

import unicodedata

import regex

# Cherokee is ordinarily written in what Unicode calls its capitals.
CAPITAL = r"[\p{Lu}--\p{Cherokee}]"
WORD_IN_CAPITALS = rf"{CAPITAL}[{CAPITAL}\p{{M}}\p{{Lm}}[\p{{Ll}}--\p{{Changes_When_Uppercased}}]ß]*+(?!\p{{L}})"
BETWEEN_WORDS = r"\P{L}++"
# A whole text of three capitals or more, or four such words in a row. Fewer are mostly abbreviations.
ALL_IN_CAPITALS = regex.compile(
    rf"\A(?=(?:\P{{Lu}}{{0,20}}+\p{{Lu}}){{3}})\P{{L}}*+(?:{WORD_IN_CAPITALS}\P{{L}}*+)++\Z", regex.V1
)
IN_CAPITALS = regex.compile(
    rf"{ALL_IN_CAPITALS.pattern}"
    rf"|(?<![\p{{L}}\p{{M}}]){WORD_IN_CAPITALS}(?:{BETWEEN_WORDS}{WORD_IN_CAPITALS}){{3,}}+",
    regex.V1,
)
# A headline capitalises all its words bar the short ones.
CAPITALISED = regex.compile(r"(?<![\p{L}\p{M}/@#])\p{Lu}[\p{Ll}\p{M}]*+(?!\p{L})")
LONG_CAPITALISED = regex.compile(r"(?<!\S)\p{Lu}\p{M}*(?:\p{Ll}\p{M}*){3}")
LONG_UNCAPITALISED = regex.compile(r"(?<!\S)(?!https?:|www\.)(?:[\p{Ll}\p{Lo}]\p{M}*){4}")
FEWEST_IN_HEADLINE = 4  # long words; fewer are as likely a name
SENTENCE_START = regex.compile(r"(?:\A\P{L}*|[.!?]\s+)\K\p{L}")
# These keep their own case in a text that is otherwise in capitals.
ADDRESS = regex.compile(r"(?:https?://|www\.)\S+|[@#]\w*\p{Ll}\w*|(?<![\w.])[\w.]++@\p{Ll}[\w.-]+")
MASK = "\0"  # no normalised text has one


def in_sentence_case(text: str) -> str:
    if text.islower():
        return text
    text = _lower_around_addresses(text)
    text = IN_CAPITALS.sub(lambda words: capitalise_sentences(_lower(words[0])), text)
    if not LONG_UNCAPITALISED.search(text) and len(LONG_CAPITALISED.findall(text)) >= FEWEST_IN_HEADLINE:
        text = capitalise_sentences(CAPITALISED.sub(lambda word: _lower(word[0]), text))
    return text


def capitalise_sentences(text: str) -> str:
    return unicodedata.normalize("NFC", SENTENCE_START.sub(lambda letter: letter[0].title(), text))


def _lower_around_addresses(text: str) -> str:
    if not any(sign in text for sign in ("@", "#", "://", "www.")):
        return text
    masked = ADDRESS.sub(MASK, text)
    if not ALL_IN_CAPITALS.match(masked):
        return text
    addresses = iter(ADDRESS.findall(text))
    return regex.sub(MASK, lambda _: next(addresses), capitalise_sentences(_lower(masked)))


def _lower(text: str) -> str:
    return text.replace("İ", "i").lower()  # Turkish; Python would leave it a second dot
