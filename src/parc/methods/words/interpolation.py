"""`finetune-interpolated`: a tagger on the line from one that saw the source alone to one that saw the target too."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated

import polars as pl
from pydantic import Field

from parc.errors import ParcError
from parc.methods.base import Needs, Queries, State
from parc.methods.data import TrainingData
from parc.methods.finetune.transforms import split_pool
from parc.methods.words.fitting import finetune
from parc.methods.words.presets import WordFinetune, WordParams
from parc.models.engine import Engine
from parc.params import NoBoolean, OnlyInGrid
from parc.storage.arrays import Arrays, prefixed, with_prefix
from parc.tasks.base import Scores, Task
from parc.training.checkpoints import interpolated

BILINGUAL = "bilingual/"  # before the names of the second checkpoint's arrays


class InterpolatedParams(WordParams):
    after_the_fit = {"mix"}

    mix: Annotated[float, Field(ge=-10, le=10), NoBoolean, OnlyInGrid()] = 1.0
    """For finetune-interpolated: 0 is the model of the source alone, and 1 the model of it and the silver languages."""


class WordInterpolated(WordFinetune):
    """The two start from the same weights, as their seed is the same."""

    Params = InterpolatedParams
    runs_after = "finetune"

    def needs(self, params: WordParams) -> Needs:
        return replace(super().needs(params), silver="labelled")

    def fit(self, task: Task, data: TrainingData, params: WordParams, engine: Engine) -> Arrays:
        if data.silver.is_empty():
            raise ParcError(f"The method {self.name} is for a grid, with tagged pools in its `silver` languages.")
        source = split_pool(data, params.examples, label_sets=True)
        target = split_pool(TrainingData(pool=data.silver), params.examples, label_sets=True)
        held_out = pl.concat([source.held_out, target.held_out])
        bilingual = finetune(task, pl.concat([source.pool, target.pool]), params.model, params, engine, held_out)
        return super().fit(task, data, params, engine) | with_prefix(bilingual, BILINGUAL)

    def predict(
        self, task: Task, state: State, queries: Queries, sweep: Sequence[WordParams], engine: Engine
    ) -> list[Scores]:
        (params,) = sweep
        assert isinstance(params, InterpolatedParams)
        of_source = {name: array for name, array in state.arrays.items() if not name.startswith(BILINGUAL)}
        checkpoint = interpolated(of_source, prefixed(state.arrays, BILINGUAL), params.mix)
        return super().predict(task, State(state.pool, checkpoint), queries, sweep, engine)
