"""The axes by which a grid chooses the data in the target language. Elsewhere a user simply gives that data."""

import logging
from dataclasses import replace
from typing import Annotated, Literal

import polars as pl
from pydantic import Field

from parc.datasets.rows import stable_hash
from parc.methods.data import TrainingData
from parc.params import InGrid, NoBoolean, OnlyInGrid
from parc.training.config import SeedParams

log = logging.getLogger(__name__)


class AdaptationParams(SeedParams):
    after_the_fit = {"adapt", "pairs", "shots", "seed"}

    adapt: Annotated[Literal["none", "dictionary", "bitext", "both"], OnlyInGrid()] = "none"
    """What auto and auto-unlabeled get for each language: the task's own, and the public one where there is one."""
    pairs: Annotated[Annotated[int, Field(ge=20), NoBoolean] | None, OnlyInGrid()] = None
    """Learn from so many of the bitext's pairs. By default from all."""
    shots: Annotated[int, Field(ge=0), NoBoolean, OnlyInGrid()] = 0
    """How many checked rows auto and auto-unlabeled get, drawn by the seed from the language's own pool."""

    @property
    def uses_dictionary(self) -> bool:
        return self.adapt in ("dictionary", "both")

    @property
    def uses_bitext(self) -> bool:
        return self.adapt in ("bitext", "both")

    def unused(self) -> set[str]:
        unused = super().unused()
        if not self.uses_bitext:
            unused.add("pairs")
        if not self.shots:
            unused.add("seed")
        return unused

    def draw_from(self, data: TrainingData) -> TrainingData:
        """At random, as a speaker's rows would be. A smaller draw is part of a larger one."""
        if data.bitext is not None and len(data.bitext) < (self.pairs or 0):
            log.warning("A bitext has only %d pairs, so `pairs: %d` takes them all.", len(data.bitext), self.pairs)
        bitext = None if data.bitext is None else _drawn(data.bitext, self.pairs, "pairs")
        return replace(data, bitext=bitext, checked=_drawn(data.checked, self.shots, self.seed))


class TrainedAdaptationParams(AdaptationParams):
    """The seed is also that of training."""

    after_the_fit = AdaptationParams.after_the_fit - {"seed"}

    def unused(self) -> set[str]:
        return super().unused() - {"seed"}


class BitextParams(TrainedAdaptationParams):
    """For a method that always learns from a bitext."""

    adapt: Annotated[
        Literal["none", "dictionary", "bitext", "both"],
        OnlyInGrid(),
        InGrid(meaning_default=("none", "dictionary", "both")),
    ] = "bitext"


def _drawn(rows: pl.DataFrame, count: int | None, salt: object) -> pl.DataFrame:
    if count is None:
        return rows
    draws = pl.Series([stable_hash(salt, name) for name in rows["id"]], dtype=pl.Int64)
    return rows[draws.arg_sort()[:count].sort()]
