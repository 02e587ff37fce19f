"""The fine-tuning methods. They differ in the head, and in what they add to the pool."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar

import polars as pl

from parc.methods.base import Method, Needs, Queries, State
from parc.methods.data import TrainingData
from parc.methods.finetune.fitting import finetune, predict_finetuned
from parc.methods.finetune.transforms import project_labels, self_label, split_pool
from parc.models.engine import Engine
from parc.params import ModelParams, Params
from parc.storage.arrays import Arrays
from parc.tasks.base import Scores, Task
from parc.tasks.kinds import WHOLE_TEXT_KINDS
from parc.tasks.multi_label import MultiLabel
from parc.training.config import SampleParams, TrainingConfig


class FinetuneParams(ModelParams, TrainingConfig):
    pass


class Finetune(Method[Any]):
    Params: ClassVar[type[Params]] = FinetuneParams
    kinds = WHOLE_TEXT_KINDS

    def needs(self, params: FinetuneParams) -> Needs:
        return Needs(finetuned=params.model)

    def config(self, params: FinetuneParams) -> TrainingConfig:
        return params

    def training(self, params: FinetuneParams, pool_rows: int) -> tuple[TrainingConfig, int]:
        return super().training(self.config(params), pool_rows)

    def augment(self, task: Task, data: TrainingData, params: FinetuneParams, engine: Engine) -> TrainingData:
        return data

    def fit(self, task: Task, data: TrainingData, params: FinetuneParams, engine: Engine) -> Arrays:
        data = split_pool(data, params.examples, label_sets=isinstance(task, MultiLabel))
        data = self.augment(task, data, params, engine)
        return finetune(task, data, params.model, self.config(params), engine)

    def predict(
        self, task: Task, state: State, queries: Queries, sweep: Sequence[FinetuneParams], engine: Engine
    ) -> list[Scores]:
        (params,) = sweep
        return [predict_finetuned(task, queries.rows, params.model, self.config(params).head, state.arrays, engine)]


class Projected(Finetune):
    def needs(self, params: FinetuneParams) -> Needs:
        return replace(super().needs(params), silver="labelled")

    def augment(self, task: Task, data: TrainingData, params: FinetuneParams, engine: Engine) -> TrainingData:
        return project_labels(data)


class SelfTrained(Finetune):
    runs_after = "finetune"

    def needs(self, params: FinetuneParams) -> Needs:
        return replace(super().needs(params), silver="any")

    def augment(self, task: Task, data: TrainingData, params: FinetuneParams, engine: Engine) -> TrainingData:
        def zero_shot(rows: pl.DataFrame) -> pl.Series:
            checkpoint = finetune(task, data, params.model, params, engine)
            scores = predict_finetuned(task, rows, params.model, params.head, checkpoint, engine)
            return task.decode(scores)["prediction"]

        return self_label(data, zero_shot)


class Switched(Finetune):
    def needs(self, params: FinetuneParams) -> Needs:
        return replace(super().needs(params), dictionary=True)


class FeatureBasedParams(ModelParams, SampleParams):
    pass


class FeatureBased(Finetune):
    """An LSTM on the encoder's fixed layers."""

    Params = FeatureBasedParams

    def config(self, params: Any) -> TrainingConfig:
        return TrainingConfig(head="lstm", freeze=0, epochs=30, rate=1e-3, examples=params.examples, seed=params.seed)
