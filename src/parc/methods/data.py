"""All that a method may learn from."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from parc.datasets.rows import make_rows, usable

Dictionary = Mapping[str, Sequence[str]]  # from a word, case-folded, to its translations


def no_rows() -> pl.DataFrame:
    return make_rows([])


@dataclass(frozen=True)
class TrainingData:
    pool: pl.DataFrame = field(default_factory=no_rows)
    descriptions: Mapping[str, str] = field(default_factory=dict)  # by label
    other: str | None = None  # the class of the rows that fit none of the rest
    # Rows in other languages. One that translates a pool row has that row's id as its `source_id`.
    silver: pl.DataFrame = field(default_factory=no_rows)
    bitext: pl.DataFrame | None = None  # `text` in the queries' language, and `text_b` in the pool's
    dictionary: Dictionary = field(default_factory=dict)
    # For the queries that say which language they are in. `dictionary` is for all of them.
    dictionaries: Mapping[str, Dictionary] = field(default_factory=dict)
    checked: pl.DataFrame = field(default_factory=no_rows)  # in the queries' language, and labelled by a person
    held_out: pl.DataFrame = field(default_factory=no_rows)  # taken out of the pool, to choose a checkpoint on

    @property
    def all_rows(self) -> pl.DataFrame:
        """The pool, and then the checked rows."""
        return pl.concat([self.pool, self.checked])

    @property
    def checked_positions(self) -> np.ndarray:
        """In `all_rows`."""
        return len(self.pool) + np.arange(len(self.checked))

    @property
    def has_lexicon(self) -> bool:
        """Whether there is a dictionary, or a bitext to learn one from."""
        return bool(self.dictionary or self.dictionaries or self.bitext is not None)

    @property
    def has_target_data(self) -> bool:
        """Whether there is anything to adapt to."""
        return self.has_lexicon or len(self.checked) > 0


def merged(dictionaries: Iterable[Dictionary]) -> Dictionary:
    entries: dict[str, dict[str, None]] = {}
    for dictionary in dictionaries:
        for word, translations in dictionary.items():
            entries.setdefault(word, {}).update(dict.fromkeys(translations))
    return {word: list(translations) for word, translations in entries.items()}


def dictionary_in(pairs: pl.DataFrame) -> Dictionary:
    """From rows with a translation as `text`, and its word as `text_b`."""
    return merged({word.casefold(): [text]} for text, word in usable(pairs).select("text", "text_b").rows())


def text_order(rows: pl.DataFrame) -> list[int]:
    """An order of the rows that does not depend on the file's."""
    return rows.select(pl.arg_sort_by("text", "text_b", "label")).to_series().to_list()


def evenly_spaced(rows: pl.DataFrame, most: int) -> np.ndarray:
    """The positions of up to so many rows, which do not depend on the file's order."""
    stride = max(1, math.ceil(len(rows) / most))
    return np.array(text_order(rows), int)[::stride]


def translating_none_of(silver: pl.DataFrame, pool_rows: pl.DataFrame) -> pl.DataFrame:
    return silver.join(pool_rows, left_on="source_id", right_on="id", how="anti", maintain_order="left")
