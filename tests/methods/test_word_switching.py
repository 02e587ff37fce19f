from random import Random

from parc.datasets.words.sentences import Sentence
from parc.methods.words.switching import Switcher

DICTIONARY = {"the": ["nin"], "dog": ["wulu"], "sleeps": ["be sunogo"], "hope": ["jigi"]}
WORDS = ["The", "dog", "Hope", "sleeps"]


def outcomes(kind, tags):
    switch, random = Switcher(kind, DICTIONARY), Random(0)
    return [switch(Sentence(WORDS, tags), random) for _ in range(200)]


def test_a_name_stays_and_a_phrase_outside_it_is_tagged_word_by_word():
    found = outcomes("entities", ["O", "O", "B-PER", "O"])
    assert ["Nin", "wulu", "Hope", "be", "sunogo"] in [one.words for one in found]
    for one in found:
        assert one.tags == ["B-PER" if word == "Hope" else "O" for word in one.words]


def test_parts_of_speech_take_only_single_words():
    tags = ["DET", "NOUN", "PROPN", "VERB"]
    found = outcomes("pos", tags)
    assert all(one.tags == tags for one in found)
    assert {word for one in found for word in one.words} == {*WORDS, "Nin", "wulu"}
