"""`auto`, the default method with a labelled pool."""

import logging
from collections.abc import Sequence
from typing import Annotated

import numpy as np

from parc.methods.base import Needs, Queries, State
from parc.methods.data import TrainingData
from parc.methods.linear import auto_multi_label, auto_pairs, auto_texts
from parc.methods.linear.adaptive import Adaptive, AutoParams
from parc.methods.linear.reading import Reading
from parc.methods.linear.space import encoders_of
from parc.models.engine import Engine
from parc.params import InGrid, OnlyInGrid
from parc.storage.arrays import Arrays
from parc.tasks.base import Scores, Task

log = logging.getLogger(__name__)


class CodebookParams(AutoParams):
    codebook: Annotated[bool, InGrid(default=False), OnlyInGrid()] = True
    """Whether auto and nli get the task's descriptions."""


class Auto(Adaptive):
    Params = CodebookParams

    def needs(self, params: AutoParams) -> Needs:
        assert isinstance(params, CodebookParams)
        return Needs(descriptions=params.codebook, encoders=encoders_of(params.encoder))

    def fit(self, task: Task, data: TrainingData, params: AutoParams, engine: Engine) -> Arrays:
        if task.kind == "multi-label":
            return auto_multi_label.fit(task, data, params.encoder, engine, labelled_pool=True)
        if task.pair:
            if any(label != text for label, text in data.descriptions.items()):
                log.warning("For pairs of texts, auto has no use for the labels' descriptions.")
            return auto_pairs.fit(task, data, params.encoder, engine)
        return auto_texts.fit(task, data, params.encoder, engine)

    def read(self, arrays: Arrays, texts: list[str], encoder: str | None, engine: Engine) -> Reading:
        return auto_texts.read(arrays, texts, encoder, engine)

    def english_rows(self, task: Task, state: State, data: TrainingData) -> tuple[list[str], np.ndarray]:
        return data.pool["text"].to_list(), task.indicators(data.pool)

    def predict(
        self, task: Task, state: State, queries: Queries, sweep: Sequence[AutoParams], engine: Engine
    ) -> list[Scores]:
        if task.pair:
            return [auto_pairs.predict(task, state.arrays, queries.rows, sweep[0].encoder, engine)]
        return super().predict(task, state, queries, sweep, engine)
