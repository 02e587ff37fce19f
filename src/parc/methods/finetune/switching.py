"""Code-switching: put some of a batch's words into other languages, by a dictionary."""

from collections.abc import Sequence
from itertools import chain, count, islice
from random import Random

import numpy as np
import polars as pl
import regex

from parc.methods.data import Dictionary

CHANCE = 0.3  # that a known word is switched
MOST = 0.15  # of a batch's words
WORD = regex.compile(r"(\w+(?:['’-]\w+)*)")


def switch(texts: Sequence[str], dictionary: Dictionary, random: Random) -> list[str]:
    parts = [WORD.split(text) for text in texts]
    words = [(pieces, at) for pieces in parts for at in range(1, len(pieces), 2)]
    drawn = [(pieces, at) for pieces, at in words if pieces[at].casefold() in dictionary and random.random() < CHANCE]
    for pieces, at in random.sample(drawn, min(len(drawn), int(MOST * len(words)))):
        pieces[at] = random.choice(dictionary[pieces[at].casefold()])
    return ["".join(pieces) for pieces in parts]


def switched(
    rows: pl.DataFrame, epochs: list[list[np.ndarray]], dictionary: Dictionary, seed: int
) -> tuple[pl.DataFrame, list[list[np.ndarray]]]:
    """A copy of each row for each epoch, drawn afresh, and the batches as positions among the copies."""
    random = Random(seed)
    copies = []
    places = count()
    fields = ["text", "text_b"] if rows["text_b"].count() else ["text"]
    for positions in chain.from_iterable(epochs):
        batch = rows[positions]
        texts = iter(switch([text for field in fields for text in batch[field]], dictionary, random))
        copies.append(batch.with_columns(pl.Series(field, list(islice(texts, len(batch)))) for field in fields))
    return pl.concat(copies), [[np.fromiter(places, int, len(batch)) for batch in epoch] for epoch in epochs]
