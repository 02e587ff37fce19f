"""Raw text as sentences and words, by ICU's rules, and by its dictionaries in the scripts that have no spaces."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, batched, pairwise

import regex
from icu4py.breakers import SentenceBreaker, WordBreaker

from parc.datasets.normalisation import is_visible
from parc.datasets.words.sentences import Sentence, Span

LONGEST_SENTENCE = 250  # words; a text with no full stops is cut there
TITLES = "Prof|Gen|Gov|Sen|Rep|Rev|Hon|Mhe|Bi|Capt|Col"
# An initial, or a capital and a few consonants, which is a title in most languages: Dr., Dkt., Mnr.
ABBREVIATION = regex.compile(rf"(?<![\p{{L}}\p{{M}}\p{{N}}'’])(?:\p{{Lu}}[b-df-hj-np-tv-xz]{{0,3}}|{TITLES})\. *\Z")
ADDRESS = regex.compile(r"(?:https?://|www\.)[!-~]*[A-Za-z0-9/]|(?<![\w.+-])[A-Za-z0-9.+_-]++@[A-Za-z0-9.-]+[A-Za-z]")
HANDLE = regex.compile(r"(?<!\w)[@#][\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Line_Break=SA}]]+", regex.V1)
HYPHENATED = regex.compile(r"(?<![\p{L}\p{M}])[\p{Latin}\p{Cyrillic}\p{M}]++(?:-[\p{Latin}\p{Cyrillic}\p{M}0-9]++)+")
ONE_WORD = regex.compile("|".join(one.pattern for one in (ADDRESS, HANDLE, HYPHENATED)) + r"|\.\.+", regex.V1)
MISSING_SPACE = regex.compile(r"(?<=\p{Ll}{2})[.:](?=\p{Lu}\p{Ll})")  # which ICU takes for part of a word
BLANK_END = regex.compile(r"[\s\u200e\u200f]+\Z", regex.REVERSE)
WRAPPED_LINE = regex.compile(r"(?<=[\p{L}\p{M},] ?)\r?\n(?= *\p{Ll})")


def split_text(text: str) -> list[Sentence]:
    """Each word is a slice of the text as it was typed."""
    readable = _with_lines_joined(text)
    sentences = []
    for start, end in _sentence_spans(readable):
        words = [(start + first, start + last) for first, last in _word_spans(readable[start:end])]
        sentences += [_sentence(text, spans) for spans in batched(words, LONGEST_SENTENCE, strict=False)]
    return sentences


def split_words(text: str) -> list[str]:
    """For a text that is to be one sentence."""
    return [text[start:end] for start, end in _word_spans(text)]


def _sentence(text: str, spans: Sequence[Span]) -> Sentence:
    return Sentence([text[start:end] for start, end in spans], offsets=spans)


def _with_lines_joined(text: str) -> str:
    """A line break before a small letter ends no sentence."""
    return WRAPPED_LINE.sub(lambda match: " " * len(match[0]), text)


def _sentence_spans(text: str) -> Iterator[Span]:
    start = 0
    for end in _ends(SentenceBreaker(text, ""), ADDRESS.finditer(text)):
        if end == len(text) or not ABBREVIATION.search(text, max(start, end - 12), end):
            yield start, end
            start = end


def _word_spans(sentence: str) -> Iterator[Span]:
    with_breaks = MISSING_SPACE.sub("!", sentence)
    for start, end in pairwise([0, *_ends(WordBreaker(with_breaks, ""), ONE_WORD.finditer(sentence))]):
        word = sentence[start:end]
        if word.isalnum():
            yield start, end
        elif is_visible(word):
            yield end - len(word.lstrip()), start + len(BLANK_END.sub("", word))


def _ends(parts: Iterable[str], unbroken: Iterable[regex.Match[str]]) -> list[int]:
    """From the parts' lengths, as ICU's own offsets count an emoji twice."""
    inside = {at for match in unbroken for at in range(match.start() + 1, match.end())}
    return [end for end in accumulate(map(len, parts)) if end not in inside]
