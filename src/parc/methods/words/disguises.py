"""Copies of an English sentence that look less like English, so that a tagger learns what carries over."""

from random import Random

from parc.datasets.words.entities import OUTSIDE, entities_in
from parc.datasets.words.sentences import ENTITIES, PARSE, Sentence
from parc.methods.words.made_up_words import made_up_word
from parc.methods.words.reordering import WORD_ORDERS, reordered

C = dict(
    noise=0.5, most=1.0, names=0.3, lower=0.1, truecase=1, reorder=0.5, dropped=0.5, shuffle=0.0, articles=0.5, unk=0
)
ARTICLES = ("the", "a", "an")


def disguised(kind: str, sentence: Sentence, random: Random) -> Sentence:
    if kind == PARSE and random.random() < C["reorder"]:
        sentence = reordered(sentence, random.choice(WORD_ORDERS), C["dropped"] * 2 * random.random(), random)
    words, tags = list(sentence.words), list(sentence.tags or [])
    if kind != PARSE and random.random() < C["articles"]:
        kept = [at for at, word in enumerate(words) if word.lower() not in ARTICLES or tags[at].startswith("B-")] or [0]
        words, tags = [words[at] for at in kept], [tags[at] for at in kept]
    if kind == "pos" and random.random() < C["shuffle"]:
        order = sorted(range(len(words)), key=lambda at: at + random.uniform(0, 4) + 99 * (at == len(words) - 1))
        words, tags = [words[at] for at in order], [tags[at] for at in order]
    if kind == ENTITIES:
        for start, end, label in entities_in(tags):
            if C["truecase"] and "".join(words[start:end]).islower():
                words[start:end] = [word.capitalize() for word in words[start:end]]
            if random.random() < C["names"]:
                for at in range(start, end):
                    if words[at].istitle() and words[at].isalpha() and (label == "PER" or C.get("anyname", 1)):
                        words[at] = made_up_word(words[at], random)
    if random.random() < C["noise"]:
        share = C["most"] * random.random()
        for at, word in enumerate(words):
            may = tags[at] == OUTSIDE and (at == 0 or word.islower()) if kind == ENTITIES else True
            if may and word.isalpha() and random.random() < share:
                words[at] = made_up_word(word, random)
    if random.random() < C["lower"]:
        words = [word.lower() for word in words]
    return Sentence(words, tags)
