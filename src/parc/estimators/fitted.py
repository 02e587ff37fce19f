"""A method that has been fitted, as the command and `Classifier` hold it."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any, Self

import polars as pl

from parc.datasets.rows import as_typed, joined, over_all_rows, usable
from parc.estimators.checked import latest, with_times
from parc.estimators.label_scheme import LabelScheme
from parc.methods import core
from parc.methods.adaptation.storing import ANY_LANGUAGE, adapted_languages
from parc.methods.base import Method, Needs, Queries, State
from parc.methods.data import TrainingData
from parc.methods.linear.confidence import MANY_UNREADABLE
from parc.models.engine import Engine
from parc.params import Params
from parc.storage.arrays import Arrays
from parc.tasks.base import Task

FEW_GLOSSED = 0.4  # of the rows
FEWEST_JUDGED = 5  # rows

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class FittedMethod:
    method: Method[Any]
    task: Task
    params: Params
    state: State
    engine: Engine
    descriptions: Mapping[str, str] = field(default_factory=dict)  # that it was fitted with
    other: str | None = None  # as in `LabelScheme`
    language: str | None = None  # the code of the one language that it was fitted for
    answered: Sequence[datetime | None] = ()  # when each of the state's checked rows was
    student: Arrays = field(default_factory=dict)  # that `estimators/fast.py` has taught, if any

    @classmethod
    def fit(cls, method: Method[Any], task: Task, data: TrainingData, params: Params, engine: Engine) -> Self:
        return cls(method, task, params, core.fit(method, task, data, params, engine), engine, data.descriptions)

    def with_checked(self, rows: pl.DataFrame) -> Self:
        """Fitted again with more checked rows, which say when they were `answered`. Later answers replace earlier."""
        checked = latest(pl.concat([with_times(self.state.checked, self.answered), rows]))
        data = TrainingData(descriptions=self.descriptions, other=self.scheme.other_class)
        state = core.with_checked(
            self.method, self.task, self.state, checked.drop("answered"), data, self.params, self.engine
        )
        return replace(self, state=state, answered=checked["answered"].to_list(), student={})

    @property
    def scheme(self) -> LabelScheme:
        return LabelScheme.of(self.task, self.other)

    @cached_property
    def needs(self) -> Needs:
        return self.method.needs(self.params)

    @property
    def prefix(self) -> str | None:
        """What goes before every text that the retriever embeds."""
        return self.engine.prefixes.get(self.needs.sole_encoder or "")

    @property
    def has_nearest(self) -> bool:
        """Whether predictions come with their nearest pool row."""
        has_examples = len(self.state.pool) > len(self.state.checked)
        return bool(self.needs.retriever or self.needs.encoders) and has_examples

    @property
    def has_gloss(self) -> bool:
        return bool(adapted_languages(self.state.arrays))

    @property
    def languages(self) -> set[str]:
        """Those whose rows have a dictionary of their own."""
        return set(adapted_languages(self.state.arrays)) - {ANY_LANGUAGE}

    def predict(self, rows: pl.DataFrame) -> pl.DataFrame:
        """One row for each of `rows`; all null where there is no text."""
        (table,) = core.predict(self.method, self.task, self.state, Queries(usable(rows)), [self.params], self.engine)
        found = table.drop("copied", "nearest", "nearest_similarity")
        if not self.has_gloss:
            found = found.drop("gloss")
        if self.state.checked.is_empty():
            found = found.drop("checked", "guess", "guess_confidence")
        if self.has_nearest:
            nearest = self._examples[table["nearest"]]
            found = found.hstack([*nearest, table["nearest_similarity"]])
        return over_all_rows(found, rows)

    def in_pool(self, rows: pl.DataFrame) -> pl.Series:
        """Which of the rows the method has learnt from."""
        return pl.Series([text in self._pool_texts for text in joined(rows)], dtype=pl.Boolean)

    def warn_of_unreadable(self, unreadable: int, glossed: int, rows: int, spelt: Callable[[str], str]) -> None:
        """The numbers are of rows."""
        if self.has_gloss and rows >= FEWEST_JUDGED and glossed < FEW_GLOSSED * rows:
            log.warning(
                "The dictionary or bitext covers too little of %s of %s rows to be used. Check that there is one for "
                "their language, and that in a file of yours the English is in `word` or `text_b`.",
                f"{rows - glossed:,}",
                f"{rows:,}",
            )
        if unreadable < MANY_UNREADABLE * rows or not unreadable:
            return
        remedies = [f"rows that a speaker labelled ({spelt('checked')})", f"sentence pairs ({spelt('bitext')})"]
        if not self.has_gloss:
            remedies.insert(0, f"a dictionary ({spelt('dictionary')})")
        if not self.has_gloss and self.language is None:
            remedies.insert(0, f"the language's name ({spelt('language')})")
        if self.task.pair:
            remedies = ["pairs in that language that a speaker labelled, in the pool"]
        log.warning(
            "%s of %s rows are in a language or script all but unknown to the encoders, so their confidence is low. "
            "What would help: %s.",
            f"{unreadable:,}",
            f"{rows:,}",
            ", ".join(remedies),
        )

    def warn_of_unknown_tokens(self, texts: Sequence[str], source: str) -> None:
        if "readability" in self.state.arrays:  # which tells more, row by row
            return
        # A method with several encoders falls back on its first where the others fail.
        fallible = self.needs.encoders[1:]
        for model in self.needs.models:
            if model not in fallible:
                self.engine.unknown_rate(model, texts, source)

    @cached_property
    def _examples(self) -> pl.DataFrame:
        pool = self.state.pool
        return pl.DataFrame({"nearest_text": joined(as_typed(pool)), "nearest_label": pool["label"]})

    @cached_property
    def _pool_texts(self) -> set[str]:
        if self.needs.pool == "none":
            return set()
        return set(joined(self.state.pool))
