"""The rows that the release was recorded on. They are lower case, so that normalisation leaves them alone."""

import random

from project import write_csv

VOCABULARY = {
    "health": ["ill", "pill", "lip", "hill", "limp"],
    "money": ["tax", "cat", "act", "taxa", "cart"],
    "sport": ["run", "nun", "gun", "rung", "urn"],
}
COMMON = ["the", "it", "was", "in", "of", "bed", "fox"]
WORDS = {"health": "Health", "money": "Money", "sport": "game"}  # the last is several pieces
DESCRIPTIONS = {label: " ".join(words[:3]) for label, words in VOCABULARY.items()}
PATTERN = "{text} {sep}Topic: {mask}"
PAIR_WORDS = {"differ": "No", "same": "Yes"}
PAIR_PATTERN = "{text}? {sep}{mask}, {text_b}"


def translated(text):
    return " ".join(f"{word[::-1]}a" for word in text.split())


def sentence(generator, label):
    words = generator.choices(VOCABULARY[label], k=2) + generator.choices(COMMON, k=generator.choice([1, 2, 3]))
    return " ".join(sorted(words, key=lambda _: generator.random()))


def single_texts(seed, count):
    """Distinct (text, label) rows, with one class commoner than the others."""
    generator = random.Random(seed)
    rows = {}
    while len(rows) < count:
        label = ["sport", "money", "health", "money"][len(rows) % 4]
        rows.setdefault(sentence(generator, label), label)
    return list(rows.items())


def pairs(seed, count):
    """Distinct (text, text_b, label) rows."""
    generator = random.Random(seed)
    rows = {}
    while len(rows) < count:
        first, second = generator.choices(list(VOCABULARY), k=2)
        rows[sentence(generator, first), sentence(generator, second)] = "same" if first == second else "differ"
    return [(*texts, label) for texts, label in rows.items()]


def in_target_language(rows):
    return [(*map(translated, row[:-1]), row[-1]) for row in rows]


def texts_of(rows):
    return [row[0] if len(row) == 2 else row[:2] for row in rows]


def labels_of(rows):
    return [row[-1] for row in rows]


POOL = single_texts(0, 40)
TRANSLATED_POOL = [translated(text) for text, _ in POOL]
UNRELATED_POOL = in_target_language(single_texts(1, 12))
TOO_LONG = ("tax in the cart " * 12 + "fox", "money")
TEST = in_target_language([*single_texts(2, 7), TOO_LONG])
BITEXT = [(translated(text), text) for text, _ in single_texts(3, 24)]
DICTIONARY = {word: [f"{word[::-1]}a", f"{word[::-1]}o"] for words in VOCABULARY.values() for word in words}
PAIR_POOL = pairs(4, 1010)  # from 1,000 rows, auto fine-tunes
SMALL_PAIR_POOL = PAIR_POOL[:30]
PAIR_TEST = in_target_language(pairs(5, 6))


def write_files(folder):
    pair_header = ["text", "text_b", "label"]
    write_csv(folder / "pool.csv", POOL)
    write_csv(folder / "test.csv", TEST)
    write_csv(folder / "translated-pool.csv", [(text,) for text in TRANSLATED_POOL], ["text"])
    # The release matches any two pools by id, so these have ids that the English pool lacks.
    unrelated = [(f"sw{number}", *row) for number, row in enumerate(UNRELATED_POOL)]
    write_csv(folder / "unrelated-pool.csv", unrelated, ["id", "text", "label"])
    write_csv(folder / "bitext.csv", BITEXT, ["text", "text_b"])
    entries = [(word, translation) for word, translations in DICTIONARY.items() for translation in translations]
    write_csv(folder / "dictionary.csv", entries, ["word", "translation"])
    write_csv(folder / "pair-pool.csv", PAIR_POOL, pair_header)
    write_csv(folder / "small-pair-pool.csv", SMALL_PAIR_POOL, pair_header)
    write_csv(folder / "pair-test.csv", PAIR_TEST, pair_header)
