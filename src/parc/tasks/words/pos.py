"""A part of speech for each word, or any other tag that stands alone."""

from collections.abc import Sequence
from typing import ClassVar

import polars as pl

from parc.datasets.words.sentences import POS, UNKNOWN
from parc.tasks.words.base import Item, WordTask
lazy from parc.tasks.words.tagging_head import TaggingHead


class PartsOfSpeech(WordTask):
    kind: ClassVar[str] = POS
    measure: ClassVar[str] = "accuracy"
    measure_name: ClassVar[str] = "accuracy"

    def items(self, tags: Sequence[str]) -> set[Item]:
        return {(tag, at) for at, tag in enumerate(tags) if tag != UNKNOWN}

    def head(self, width: int) -> TaggingHead:
        return TaggingHead(width, len(self.outputs))

    def metrics(self, counts: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
        return super().metrics(counts, keys).drop("precision", "recall")
