"""`auto`, the default method with a labelled pool."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np

from parc.methods.base import Needs, Queries, State
from parc.methods.data import TrainingData
from parc.methods.entailment import entailment_of
from parc.methods.linear import auto_multi_label, auto_pairs, auto_texts
from parc.methods.linear.adaptive import Adaptive, AutoParams
from parc.methods.linear.reading import Reading
from parc.methods.linear.space import encoders_of
from parc.models.engine import Engine
from parc.params import CodebookParams, Internal
from parc.storage.arrays import Arrays
from parc.tasks.base import Scores, Task

NO_MODEL = "none"
NLI_MODELS = ("mdeberta", "mdeberta-27")  # they have the same outputs


class LabelledAutoParams(CodebookParams, AutoParams):
    nli_model: str | None = None
    """For pairs. By default the two mDeBERTa models together."""
    of_pairs: Annotated[bool, Internal()] = False

    @property
    def nli_models(self) -> tuple[str, ...]:
        if not self.of_pairs or self.nli_model == NO_MODEL:
            return ()
        return (self.nli_model,) if self.nli_model else NLI_MODELS

    def unused(self) -> set[str]:
        unused = super().unused()
        return unused if self.of_pairs else unused | {"nli_model"}


class Auto(Adaptive):
    Params = LabelledAutoParams

    def needs(self, params: Any) -> Needs:
        return Needs(descriptions=params.codebook, encoders=encoders_of(params.encoder), classifiers=params.nli_models)

    def check(self, task: Task, params: Any, engine: Engine) -> None:
        for model in params.nli_models:
            entailment_of(engine, model)

    def fit(self, task: Task, data: TrainingData, params: Any, engine: Engine) -> Arrays:
        if task.kind == "multi-label":
            return auto_multi_label.fit(task, data, params.encoder, engine, labelled_pool=True)
        if task.pair:
            return auto_pairs.fit(task, data, params.encoder, params.nli_models, engine)
        return auto_texts.fit(task, data, params.encoder, engine)

    def read(self, arrays: Arrays, texts: list[str], encoder: str | None, engine: Engine) -> Reading:
        return auto_texts.read(arrays, texts, encoder, engine)

    def english_rows(self, task: Task, state: State, data: TrainingData) -> tuple[list[str], np.ndarray]:
        return data.pool["text"].to_list(), task.indicators(data.pool)

    def predict(self, task: Task, state: State, queries: Queries, sweep: Sequence[Any], engine: Engine) -> list[Scores]:
        if task.pair:
            (params,) = sweep
            return [auto_pairs.predict(task, state.arrays, queries.rows, params.encoder, params.nli_models, engine)]
        return super().predict(task, state, queries, sweep, engine)
