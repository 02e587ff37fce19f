"""Texts on three topics, and made-up languages for them that no encoder can have seen."""

import random
import zlib

TOPICS = {
    "farming": ["goat", "harvest", "maize", "plough", "rain", "seed", "soil", "wheat"],
    "money": ["bank", "coin", "debt", "loan", "price", "profit", "salary", "wage"],
    "sport": ["ball", "coach", "goal", "match", "player", "referee", "stadium", "team"],
}
COMMON = ["people", "today", "village", "new", "big", "small", "said", "many"]
WORDS = [*COMMON, *(word for words in TOPICS.values() for word in words)]


def english(seed, each):
    generator = random.Random(seed)
    labels = list(TOPICS) * each
    texts = [generator.sample(TOPICS[label], 4) + generator.sample(COMMON, 3) for label in labels]
    return [" ".join(generator.sample(words, len(words))) for words in texts], labels


def word_in(language, word):
    generator = random.Random(zlib.crc32(f"{language} {word}".encode()))
    return "".join(generator.choice("bdfgjklmnprstvz") + generator.choice("aeiou") for _ in range(4))


def translated(language, texts):
    return [" ".join(word_in(language, word) for word in reversed(text.split())) for text in texts]


def dictionary(language):
    return {word: [word_in(language, word)] for word in WORDS}


def write_mirror(folder, *languages):
    (folder / "gatitos").mkdir(parents=True)
    for language in languages:
        lines = [f"{word}\t{word_in(language, word)}\n" for word in WORDS]
        (folder / f"gatitos/en_{language}.tsv").write_text("".join(lines))
