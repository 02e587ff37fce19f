"""A dictionary in both directions, from the one that a user has and from what a bitext shows."""

from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate, takewhile, zip_longest

import polars as pl
import regex

from parc.alignment.word_pairs import WordPair, word_pairs
from parc.datasets.rows import stable_hash
from parc.methods.adaptation.words import FUNCTION_WORDS, UNSPACED, folded_words
from parc.methods.data import Dictionary, merged
from parc.storage.places import ENGLISH_WORDS

NOTE = regex.compile(r"\([^)]*\)")
SEPARATOR = regex.compile(r"[,;/]")
ENGLISH_WORD = regex.compile(r"[\p{L}\p{N}]+")
HEADWORD = regex.compile(r"(?:(?:to|an?|the) )?(\S+)")
# An ending, and what stands in its place in a dictionary.
ENDINGS = [("s", ""), ("es", ""), ("ies", "y"), ("ied", "y"), ("ly", "")]
ENDINGS += [(ending, stem) for ending in ("ed", "ing", "er", "ers", "al", "ic", "ion") for stem in ("", "e")]
LONGEST_GLOSS = 4  # words; a longer entry is a sentence
SENSES = 2  # that a gloss shows of a word
TRANSLATIONS = 3  # that an English word takes from a bitext

# What a pair of words must reach in a bitext.
LEAST_COUNT = 0.5
LEAST_SHARE = 0.1
REPEATED = 3  # times
UNSPACED_LETTERS = range(2, 7)  # what may be a word in a script with no spaces
LEAST_UNSPACED_COUNT = 3
MOST_WORDS = 80  # that are aligned of an English sentence
MOST_SOURCE_WORDS = 400  # and of its translation, where they may overlap
MOST_LINKS = 60_000_000  # of a word with a word of its translation, in all; they take about 1.5 GB


@dataclass(frozen=True)
class Lexicon:
    senses: dict[str, list[str]] = field(default_factory=dict)  # by a folded word or phrase, its likeliest glosses
    senses_as_typed: dict[str, list[str]] = field(default_factory=dict)  # where tone marks tell two words apart
    translations: dict[str, list[str]] = field(default_factory=dict)  # by an English word


def lexicon_from_dictionary(dictionary: Dictionary) -> Lexicon:
    dictionary = merged({word: entries} for english, entries in dictionary.items() for word in _headwords(english))
    senses: dict[str, list[str]] = {}
    as_typed: dict[str, list[str]] = {}
    for english in sorted(dictionary, key=_commonest_first):
        if len(english.split()) > LONGEST_GLOSS:
            continue
        for entry in dictionary[english]:
            entry = NOTE.sub("", entry)
            # A phrase's translation may have a comma of its own.
            phrases = [entry] if " " in english else SEPARATOR.split(entry)
            for phrase in phrases:
                if key := " ".join(folded_words(phrase)):
                    senses.setdefault(key, []).append(english)
                    as_typed.setdefault(phrase.strip().casefold(), []).append(english)
    translations = {english: list(entries) for english, entries in dictionary.items()}
    return Lexicon(_likeliest(senses), _likeliest(as_typed), translations)


def lexicon_from_bitext(bitext: pl.DataFrame) -> Lexicon:
    pairs = _aligned_words(bitext)
    senses: dict[str, list[str]] = {}
    for pair in pairs:
        senses.setdefault(pair.source, []).append(pair.target)
    translations: dict[str, list[str]] = {}
    for pair in sorted(pairs, key=lambda pair: -pair.count):
        translations.setdefault(pair.target, []).append(pair.source)
    return Lexicon(_likeliest(senses), {}, {word: found[:TRANSLATIONS] for word, found in translations.items()})


def share_of_repeated_words(bitext: pl.DataFrame) -> float:
    """Of the content words on its English side, those that occur often enough to be aligned."""
    counts = Counter(word for text in bitext["text_b"] for word in _content_words(text))
    return sum(count for count in counts.values() if count >= REPEATED) / max(1, counts.total())


def combined(first: Lexicon, second: Lexicon) -> Lexicon:
    """A word that both have takes its senses from each in turn."""
    senses = _likeliest(_interleaved(first.senses, second.senses))
    as_typed = {
        phrase: glosses
        for phrase, glosses in first.senses_as_typed.items()
        if " ".join(folded_words(phrase)) not in second.senses
    }
    return Lexicon(senses, as_typed, _interleaved(first.translations, second.translations))


def translate_words(text: str, lexicon: Lexicon) -> str:
    """An English text's content words, each in all its translations. One that has none stays, as names do."""
    return " ".join(translation for word in _content_words(text) for translation in translations_of(word, lexicon))


def _content_words(english: str) -> list[str]:
    return [word for word in ENGLISH_WORD.findall(english.lower()) if word not in FUNCTION_WORDS]


def _headwords(english: str) -> list[str]:
    """`to eat (v.)` is `eat`, and `goat; kid` is two words. A longer phrase stays as it is."""
    english = NOTE.sub("", english).strip(" :=-–")
    parts = [part.strip(" .") for part in SEPARATOR.split(english)]
    words = [match[1] for part in parts if (match := HEADWORD.fullmatch(part))]
    if words and len(words) == len(list(filter(None, parts))):
        return words
    return [english] if english else []


def translations_of(word: str, lexicon: Lexicon) -> list[str]:
    """Those of an English word, or of its stem. With none, the word itself."""
    if word in lexicon.translations:
        return lexicon.translations[word]
    for ending, replacement in ENDINGS:
        stem = word.removesuffix(ending) + replacement
        if word.endswith(ending) and len(stem) > 2 and stem in lexicon.translations:
            return lexicon.translations[stem]
    return [word]


def _aligned_words(bitext: pl.DataFrame) -> list[WordPair]:
    rows = sorted(bitext.select("text", "text_b").rows(), key=lambda row: stable_hash(*row))
    sources = [_possible_words(text) for text, _ in rows]
    uses = Counter(word for words in sources for word in words if " " in word)
    sources = [[word for word in words if " " not in word or uses[word] >= LEAST_UNSPACED_COUNT] for words in sources]
    targets = [ENGLISH_WORD.findall(english.lower())[:MOST_WORDS] for _, english in rows]
    links = accumulate(len(source) * len(target) for source, target in zip(sources, targets, strict=True))
    affordable = len(list(takewhile(lambda total: total <= MOST_LINKS, links)))
    return word_pairs(sources[:affordable], targets[:affordable], LEAST_COUNT, LEAST_SHARE)


def _possible_words(text: str) -> list[str]:
    tokens = folded_words(text)
    words = []
    for at, token in enumerate(tokens):
        if UNSPACED.match(token):
            words += [" ".join(tokens[at : at + size]) for size in UNSPACED_LETTERS if at + size <= len(tokens)]
        else:
            words.append(token)
    return words[:MOST_SOURCE_WORDS]


def _likeliest(senses: dict[str, list[str]]) -> dict[str, list[str]]:
    """A word that is first of all a function word is only that."""
    likeliest = {}
    for phrase, glosses in senses.items():
        count = 1 if glosses[0] in FUNCTION_WORDS else SENSES
        likeliest[phrase] = list(dict.fromkeys(glosses))[:count]
    return likeliest


def _interleaved(first: dict[str, list[str]], second: dict[str, list[str]]) -> dict[str, list[str]]:
    both = {}
    for key in first | second:
        turns = zip_longest(first.get(key, []), second.get(key, []))
        both[key] = list(dict.fromkeys(value for turn in turns for value in turn if value))
    return both


def _commonest_first(english: str) -> tuple[int, int, int, str]:
    ranks = _english_ranks()
    return ranks.get(english, len(ranks)), english.count(" "), len(english), english


@cache
def _english_ranks() -> dict[str, int]:
    return {word: rank for rank, word in enumerate(ENGLISH_WORDS.read_text("utf-8").split())}
