"""Small data for training an encoder itself."""

import random

from parc.training.config import EncoderConfig
from parc.training.encoders.checkpoints import train_aligned, train_masked_lm
from parc.training.encoders.linked_pairs import LinkedPair, linked_dataset
from parc.training.encoders.texts import text_dataset

WORDS = {"the": "ya", "great": "kubwa", "World": "dunia", "Money": "pesa", "Health": "afya", "Yes": "ndiyo"}
ETHIOPIC = ["ሰላም", "ዓለም", "ገንዘብ", "ጤና", "ሰላምታ"]


def sentences(words, count=24, length=4):
    generator = random.Random(0)
    return [" ".join(generator.sample(list(words), length)) for _ in range(count)]


def bitext(count=24):
    """Each translation, with its words in reverse order, and its English."""
    return [(" ".join(WORDS[word] for word in text.split()[::-1]), text) for text in sentences(WORDS, count)]


def word_pairs():
    """A bitext that even a random encoder links one to one."""
    return [(f"{translation}{number}", word) for word, translation in WORDS.items() for number in range(4)]


def config(objective, **settings):
    return EncoderConfig(**{"objective": objective, "epochs": 2, "batch": 8, "rate": 2e-3} | settings)


def dataset(engine, model, objective, **settings):
    tokenizer = engine.tokenizer(model)
    if objective == "masked-lm":
        return text_dataset([sentences(WORDS.values())], tokenizer, config(objective, **settings))
    links = [(0, 3), (1, 2), (2, 1), (3, 0)]
    pairs = [LinkedPair(english.split(), text.split(), links) for text, english in bitext()]
    return linked_dataset(pairs, tokenizer, config(objective, **settings))


def fit(engine, model, objective, **settings):
    train = train_masked_lm if objective == "masked-lm" else train_aligned
    return train(engine, model, dataset(engine, model, objective, **settings))
