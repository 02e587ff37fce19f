"""What every method is, what it is given, and what it needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
import polars as pl

from parc import params
from parc.methods.data import TrainingData, text_order
from parc.models.engine import Engine
from parc.retrieval.search import Neighbours
from parc.storage.arrays import Arrays
from parc.tasks.base import Scores, Task
from parc.training.config import TrainingConfig

CHECKED = "checked rows"  # the array of a state that counts them
HELD_OUT_ROWS = "held-out rows"  # and the positions among them of those that `predict` answers as if it had not seen


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What a method reads. The workflow's rules, `fetch` and the checks of users' input all go by this."""

    pool: Literal["labelled", "any", "optional", "none"] = "labelled"
    descriptions: bool = False
    silver: Literal["labelled", "any", "none"] = "none"  # a translation is labelled by the row that it translates
    dictionary: bool = False
    retriever: str | None = None  # ranks the pool for each query, into `Queries.neighbours`
    encoders: tuple[str, ...] = ()  # that the method itself embeds with
    masked_lm: str | None = None  # that it prompts
    classifiers: tuple[str, ...] = ()  # published ones that it runs
    finetuned: str | None = None  # the model that it trains
    starts_from: Step | None = None  # whose arrays are added to its state; methods that share one fit it once

    @property
    def models(self) -> list[str]:
        """The chief one first."""
        named = [self.masked_lm, *self.classifiers, self.finetuned, *self.encoders, self.retriever]
        return list(dict.fromkeys(filter(None, named)))

    @property
    def sole_encoder(self) -> str | None:
        """The one model that embeds texts, unless there are none or several."""
        encoders = set(filter(None, [*self.encoders, self.retriever]))
        return encoders.pop() if len(encoders) == 1 else None


@dataclass(frozen=True)
class State:
    """What fitting gives. It is plain tables and arrays, so that it can be saved with no pickle."""

    pool: pl.DataFrame
    arrays: Arrays = field(default_factory=dict)
    _kept: dict[str, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    def once[T](self, name: str, make: Callable[[], T]) -> T:
        """For what is worked out from the state, and serves all blocks of queries."""
        if name not in self._kept:
            self._kept[name] = make()
        return self._kept[name]

    def targets(self, task: Task) -> np.ndarray:
        """The pool's labels."""
        return self.once("targets", lambda: task.targets(self.pool))

    @cached_property
    def checked(self) -> pl.DataFrame:
        """The rows that a person labelled, which are the pool's last."""
        return self.pool.tail(int(self.arrays.get(CHECKED, 0)))

    @cached_property
    def texts(self) -> list[tuple[str, str | None]]:
        return self.pool.select("text", "text_b").rows()

    @cached_property
    def text_order(self) -> list[int]:
        return text_order(self.pool)


@dataclass(frozen=True)
class Queries:
    rows: pl.DataFrame  # each has a text
    # Positions in the state's pool, to the sweep's largest k; -1 past its last row.
    neighbours: Neighbours | None = None
    leaked: dict[int, set[int]] = field(default_factory=dict)  # for a query, the pool rows that it may not use
    name: str = ""  # keeps their prompts apart from other sets' in the cache

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def ranked(self) -> Neighbours:
        assert self.neighbours is not None, "the method's needs name no retriever"
        return self.neighbours

    def between(self, start: int, stop: int) -> Queries:
        neighbours = None
        if self.neighbours is not None:
            neighbours = Neighbours(self.neighbours.rows[start:stop], self.neighbours.similarities[start:stop])
        leaked = {query - start: rows for query, rows in self.leaked.items() if start <= query < stop}
        return Queries(self.rows[start:stop], neighbours, leaked, self.name)


class Method[P: params.Params]:
    """Call these through `parc.methods.core`, which checks the data, guards against leaks and retrieves."""

    Params: ClassVar[type[params.Params]] = params.Params
    kinds: ClassVar[tuple[str, ...]] = ("classification",)  # of task
    takes_other: ClassVar[bool] = False  # whether it can tell that a row fits no class
    adapts_in_place: ClassVar[bool] = False  # whether `adapt` goes on from the arrays, even after checked rows
    runs_after: ClassVar[str | None] = None  # a method that leaves part of this one's work in the cache

    def __init__(self, name: str) -> None:
        self.name = name

    def needs(self, params: P) -> Needs:
        return Needs()

    def check(self, task: Task, params: P, engine: Engine) -> None:
        """Refuse settings that cannot work, before any work is done."""

    def fit(self, task: Task, data: TrainingData, params: P, engine: Engine) -> Arrays:
        """What to keep for `predict`, beside the pool."""
        return {}

    def adapt(self, task: Task, state: State, data: TrainingData, params: P, engine: Engine) -> Arrays:
        """More to keep, from the dictionaries, bitext and checked rows. `fit` has seen the checked rows too."""
        raise NotImplementedError

    def predict(self, task: Task, state: State, queries: Queries, sweep: Sequence[P], engine: Engine) -> list[Scores]:
        """Scores for each of `sweep`, which differ only in k. A method that has a `fit` of its own gets one."""
        raise NotImplementedError

    def training(self, params: P, pool_rows: int) -> tuple[TrainingConfig, int]:
        """How `fit` trains the `finetuned` model, and on about how many rows. `parc estimate` goes by this."""
        assert isinstance(params, TrainingConfig)
        return params, min(params.examples or pool_rows, pool_rows)

    @property
    def learns(self) -> bool:
        return type(self).fit is not Method.fit

    @property
    def adapts(self) -> bool:
        return type(self).adapt is not Method.adapt


@dataclass(frozen=True)
class Step:
    method: Method[Any]
    params: params.Params
