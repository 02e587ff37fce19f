"""Code-switching: put a tagged sentence's words into the target language, by a dictionary."""

from functools import cache
from random import Random

from parc.datasets.words.entities import OUTSIDE
from parc.datasets.words.segmentation import split_words
from parc.datasets.words.sentences import ENTITIES, Sentence
from parc.methods.data import Dictionary
lazy from parc.methods.adaptation.lexicon import NOTE, SEPARATOR, lexicon_from_dictionary, translations_of

CHANCE = 0.8  # that a word which has a translation is switched


class Switcher:
    def __init__(self, kind: str, dictionary: Dictionary) -> None:
        self.kind = kind
        self.lexicon = lexicon_from_dictionary(dictionary)
        self.choices = cache(self._choices)

    def __call__(self, sentence: Sentence, random: Random) -> Sentence:
        """Names stay. Only outside an entity is it known how to tag a translation of several words."""
        words: list[str] = []
        tags: list[str] = []
        for at, (word, tag) in enumerate(zip(sentence.words, sentence.tags or [], strict=True)):
            choices = [] if self._is_name(word, tag, at) else self.choices(word.lower())
            translation = random.choice(choices) if choices and random.random() < CHANCE else [word]
            if at == 0 and word.istitle():
                translation = [translation[0].capitalize(), *translation[1:]]
            words += translation
            tags += [tag] * len(translation)
        return Sentence(words, tags)

    def _is_name(self, word: str, tag: str, at: int) -> bool:
        if self.kind == ENTITIES:
            return tag != OUTSIDE
        return at > 0 and word.istitle() and len(word) > 1

    def _choices(self, word: str) -> list[list[str]]:
        entries = [NOTE.sub("", entry) for entry in translations_of(word, self.lexicon) if entry != word]
        phrases = [split_words(phrase) for entry in entries for phrase in SEPARATOR.split(entry)]
        return [phrase for phrase in phrases if len(phrase) == 1 or (phrase and self.kind == ENTITIES)]
