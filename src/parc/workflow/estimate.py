"""How much the due jobs give each model to do.

The methods that prompt are run on a sample of their queries, with stubs. The rest is worked out from numbers of rows.
"""

import math
from collections import Counter
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import polars as pl

from parc.datasets.rows import joined, read_table, stable_hash, usable
from parc.methods.base import Method, Queries, State
from parc.methods.data import no_rows
from parc.methods.finetune.fitting import LONGEST
from parc.methods.linear import auto_pairs
from parc.methods.prompting.base import Prompting
from parc.methods.prompting.baselines import Direct
from parc.methods.registry import STEPS, method_named
from parc.methods.teaching import SENT_ON, TAUGHT_ROWS
from parc.models.embeddings import are_embedded
from parc.models.hub.families import blocks_of
from parc.retrieval.search import Neighbours, top_k
from parc.storage.arrays import json_as_array
from parc.tasks.base import Task
from parc.tasks.kinds import task_from
from parc.training.config import EncoderConfig, TrainingConfig
from parc.workflow.due_jobs import DueJob
from parc.workflow.settings.base import Runtime, Shard
from parc.workflow.settings.learning import Fit, TrainModel
from parc.workflow.settings.predictions import Predict, QuerySet, Sweep
from parc.workflow.settings.retrieval import Embed
from parc.workflow.settings.sets import Prepare
from parc.workflow.stages.predict import name_in_cache
from parc.workflow.stages.prepare import prepared_rows
from parc.workflow.stages.train_model import part_of, rows_in
from parc.workflow.stubs import STEP_TOKENS, TRAINING_PASSES, DryRunEngine

MOST_PROMPTS = 12_000  # that are built
LSTM_PASSES = 12  # about 12 epochs, each as long as a pass of the encoder
MEASURED_TEXTS = 100  # of a set, for their mean length


class Estimate:
    def __init__(self, jobs: Sequence[DueJob], engine: DryRunEngine) -> None:
        self.engine = engine
        self.makers = {output: job.stamp for job in jobs for output in job.outputs}
        self.left_out: Counter[str] = Counter()  # jobs, by their rule
        self.rows = cache(self._rows)
        self.vectors = cache(self._cached_vectors)
        self.pool = cache(self._pool)
        self.prompting: list[tuple[Task, Sweep, QuerySet]] = []
        for job in jobs:
            self._add(job)
        prompts = sum(len(self.rows(test.rows)) * _largest_k(sweep) for _, sweep, test in self.prompting)
        stride = math.ceil(prompts / MOST_PROMPTS)
        for task, sweep, test in self.prompting:
            self._prompt(task, sweep, test, stride)

    def _add(self, job: DueJob) -> None:
        stamp = job.stamp
        if stamp.runtime is None or stamp.stage in ("teach", "export_model"):  # a student counts with the first shard
            return
        if not self._add_models(stamp.settings["models"], stamp.runtime):
            self.left_out[stamp.rule] += 1
        elif stamp.stage == "embed":
            embed = msgspec.convert(stamp.settings, Embed)
            self._embed(embed.retriever, embed.rows)
        elif stamp.stage == "fit":
            self._fit(msgspec.convert(stamp.settings, Fit))
        elif stamp.stage == "predict":
            self._predict(msgspec.convert(stamp.settings, Predict))
        elif stamp.stage == "train_model" and isinstance(stamp.settings["base"], str):
            self._train_model(msgspec.convert(stamp.settings, TrainModel))
        else:
            self.left_out[stamp.rule] += 1

    def _add_models(self, models: list[str], runtime: Runtime) -> bool:
        """A model that is still to be made counts as its base. False if that is not known."""
        for name in models:
            maker = self.makers.get(Path(name).as_posix())
            if maker is None:
                continue
            if maker.stage != "export_model":
                return False
            self.engine.add_trained(name, maker.settings["base"], None)
        for name, folder in runtime.trained.items():
            stand_in = folder.base if folder.path in self.makers else folder.path
            if stand_in is None:
                return False
            self.engine.add_trained(name, stand_in, folder.base)
        return True

    def _embed(self, model: str, shard: Shard) -> None:
        if self.engine.is_new(model, shard):
            texts = joined(self.rows(shard)).unique(maintain_order=True)
            self._read("texts", model, texts.filter(~are_embedded(self.engine, model, texts)))

    def _fit(self, fit: Fit) -> None:
        if ":" in fit.method:  # a user's own
            self.left_out["fit"] += 1
            return
        method: Method[Any] = STEPS.get(fit.method) or method_named(fit.method, fit.task.kind)
        params = method.Params(**fit.params)
        needs = method.needs(params)
        texts = joined(self.pool(fit.pool).pool)
        if fit.pool:
            learnt_from = Shard(fit.pool, length=auto_pairs.MOST_ROWS if needs.classifiers else None)
            for model in needs.encoders:
                self._embed(model, learnt_from)
        for model in needs.classifiers:
            self._read("pairs", model, texts.head(auto_pairs.MOST_ROWS))
        if needs.finetuned:
            config, rows = method.training(params, len(texts))
            self._train(needs.finetuned, config, texts, rows * (1 + len(fit.silver)))

    def _train_model(self, job: TrainModel) -> None:
        data = job.data
        parts = [rows_in(file, pair=None) for file in [*data.text.files, *data.bitext_files]]
        parts += [part_of(self.rows(Shard(table.path)), table) for table in data.text.tables]
        parts += [self.rows(Shard(path)) for bitext in data.bitext_tables for path in bitext.tables]
        if not parts:  # it is aligned on dictionaries alone
            self.left_out["train_model"] += 1
            return
        texts = joined(pl.concat(parts))
        self._train(str(job.base), EncoderConfig(**job.config), texts, len(texts))

    def _train(self, model: str, config: TrainingConfig | EncoderConfig, texts: pl.Series, rows: int) -> None:
        blocks = blocks_of(self.engine.model(model))
        depth = min(getattr(config, "depth", None) or blocks, blocks)
        frozen = min(config.freeze or 0, depth)
        tokens = rows * min(LONGEST, self._mean_length(model, texts))
        if getattr(config, "head", None) == "lstm":
            self.engine.count("trainings", model, 1, tokens * (1 + LSTM_PASSES))
            return
        an_epoch = TRAINING_PASSES * tokens + STEP_TOKENS * math.ceil(rows / config.batch)
        through_blocks = frozen * tokens + (depth - frozen) * config.epochs * an_epoch
        self.engine.count("trainings", model, 1, through_blocks / blocks)

    def _predict(self, job: Predict) -> None:
        task = task_from(job.task)
        for sweep in job.sweeps:
            if ":" in sweep.method:
                self.left_out["predict"] += 1
                continue
            method = method_named(sweep.method, task.kind)
            needs = method.needs(method.Params(**sweep.params[0]))
            for test in sweep.queries:
                if isinstance(method, Prompting):
                    self.prompting.append((task, sweep, test))
                    continue
                texts = joined(self.rows(test.rows))
                for model in needs.encoders:
                    if test.student:
                        taught = TAUGHT_ROWS if test.rows.number == 0 else 0
                        self._read("texts", model, texts.head(taught + int(SENT_ON * len(texts))))
                    else:
                        self._embed(model, test.rows)
                if needs.finetuned:
                    self._read("rows to label", needs.finetuned, texts)
                for model in needs.classifiers:
                    self._read("pairs", model, texts, 1 if task.pair else len(task.classes))

    def _prompt(self, task: Task, sweep: Sweep, test: QuerySet, stride: int) -> None:
        method: Method[Any] = method_named(sweep.method)
        params = [method.Params(**values) for values in sweep.params]
        rows = self.rows(test.rows)
        if rows.is_empty():
            return
        queries = self._sampled(test.rows, stride)
        self.engine.scale = len(rows) / len(queries)
        # Many queries retrieve the same pool rows, so self-predictions grow far more slowly than the sample.
        self.engine.scale_without_context = self.engine.scale if isinstance(method, Direct) else 1
        state = self.pool(sweep.pool)
        state.arrays["fit"] = json_as_array(sweep.fit)
        retriever = method.needs(params[0]).retriever
        neighbours = self._neighbours(retriever, queries, sweep) if retriever else None
        method.predict(task, state, Queries(queries, neighbours, name=name_in_cache(test)), params, self.engine)

    def _sampled(self, shard: Shard, stride: int) -> pl.DataFrame:
        """Evenly spaced from the shortest row to the longest."""
        rows = self.rows(shard)
        by_length = rows["text"].str.len_bytes().arg_sort()
        first = stable_hash(shard.path) % min(stride, len(rows))
        return rows[by_length.gather_every(stride, first)]

    def _neighbours(self, retriever: str, queries: pl.DataFrame, sweep: Sweep) -> Neighbours:
        """The true ones if all the embeddings are cached, and else some that depend only on the query."""
        texts = joined(queries)
        pool = self.vectors(retriever, sweep.pool)
        if pool is not None and are_embedded(self.engine, retriever, texts).all():
            return top_k(self.engine.embed(retriever, texts.to_list()), [pool], _largest_k(sweep))
        size = len(self.pool(sweep.pool).pool)
        starts = np.array([stable_hash(retriever, text) % size for text in texts])
        rows = (starts[:, None] + np.arange(min(size, _largest_k(sweep)))) % size
        return Neighbours(rows, np.zeros(rows.shape))

    def _cached_vectors(self, retriever: str, pool: str) -> np.ndarray | None:
        texts = joined(self.pool(pool).pool)
        if not are_embedded(self.engine, retriever, texts).all():
            return None
        return self.engine.embed(retriever, texts.to_list())

    def _read(self, kind: str, model: str, texts: pl.Series, times: int = 1) -> None:
        if len(texts):
            items = times * len(texts)
            self.engine.count(kind, model, items, items * self._mean_length(model, texts))

    def _mean_length(self, model: str, texts: pl.Series) -> float:
        sample = texts.gather_every(1 + len(texts) // MEASURED_TEXTS).to_list()
        return sum(self.engine.lengths(model, sample)) / max(1, len(sample))

    def _pool(self, path: str | None) -> State:
        return State(self.rows(Shard(path)) if path else no_rows())

    def _rows(self, shard: Shard) -> pl.DataFrame:
        """A set that is still to be translated is taken to be like its English rows."""
        if shard != Shard(shard.path):
            return self.rows(Shard(shard.path)).slice(shard.start, shard.length)
        maker = self.makers.get(shard.path)
        if maker is None:
            return usable(read_table(shard.path))
        if maker.stage == "translate":
            return self.rows(Shard(maker.settings["english"]))
        return usable(prepared_rows(msgspec.convert(maker.settings, Prepare)))


def _largest_k(sweep: Sweep) -> int:
    return max(params.get("k", 1) for params in sweep.params)
