"""One method, fitted to one pool, for any rows."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from parc.alignment.procrustes import map_source, map_target
from parc.datasets.rows import as_pool, as_typed, joined, over_all_rows, usable
from parc.errors import ParcError
from parc.methods import fitted
from parc.methods.bitext import alignment_from
from parc.methods.counting import COUNTING
from parc.methods.finetune import regime_for
from parc.methods.lesson import Lesson
from parc.methods.problem import Answer, Pool, Problem, in_blocks
from parc.methods.prompting import PROMPTING
from parc.methods.table import JOINED, POOLING, Method, method_named
from parc.models.engine import Engine
from parc.models.families import require_head
from parc.prompts.pattern import default_pattern, takes_pairs
from parc.prompts.prompter import Prompter
from parc.retrieval.search import top_k
from parc.storage.arrays import Arrays
from parc.text import MAX_EPOCHS, MAX_K, MAX_LABELS, by_label, label_key, name_key
from parc.training.config import TrainingConfig

PREDICT = COUNTING | PROMPTING
NUMBERS = {"k": (1, MAX_K), "freeze": (0, 1000), "epochs": (1, MAX_EPOCHS), "seed": (0, 2**31 - 1)}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Settings:
    method: str
    classes: list[str]
    pair: bool = False
    model: str = "mbert"
    retriever: str | None = None
    k: int = 3
    pattern: str | None = None
    words: dict[str, str] = field(default_factory=dict)  # by label; one that is left out is its own word
    descriptions: dict[str, str] = field(default_factory=dict)  # likewise
    freeze: int = TrainingConfig.freeze
    epochs: int = TrainingConfig.epochs
    seed: int = TrainingConfig.seed
    prefix: str | None = None  # before every text that the retriever embeds

    def __post_init__(self) -> None:
        if "silver" in method_named(self.method).axes:
            raise ParcError(
                f"{self.method} runs in the workflow only. Here, add translations to the pool for finetune."
            )
        if not 2 <= len({name_key(label) for label in self.classes}) == len(self.classes) <= MAX_LABELS:
            shown = ", ".join(self.classes[:10]) or "none"
            raise ParcError(f"There must be 2 to {MAX_LABELS:,} different labels; found: {shown}.")
        for name, (least, most) in NUMBERS.items():
            if not isinstance(value := getattr(self, name), int | np.integer) or not least <= value <= most:
                raise ParcError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")
            object.__setattr__(self, name, int(value))
        if self.pattern and takes_pairs(self.pattern) != self.pair:
            remedy = "Add {text_b} to it" if self.pair else "Give the second text (--text-b-column), or drop {text_b}"
            raise ParcError(f"The pattern {self.pattern!r} does not fit the rows' number of texts. {remedy}.")
        for label in [*self.words, *self.descriptions]:
            if label_key(label) not in map(label_key, self.classes):
                raise ParcError(f"There is no label {label!r}. The labels are: {', '.join(self.classes)}.")

    @property
    def needs(self) -> Method:
        return method_named(self.method)

    @property
    def encoder(self) -> str | None:
        retriever = (self.retriever or self.needs.retriever) if "retriever" in self.needs.axes else None
        return self.model if retriever == POOLING else retriever

    @property
    def models(self) -> list[str]:
        """Every model that the method reads with, the chief one first."""
        encoders = [self.encoder] if self.encoder else list(JOINED) if "retriever" in self.needs.axes else []
        return [self.model] * ("model" in self.needs.axes) + encoders

    def unused(self) -> list[str]:
        """The user's choices that make no difference to this method, by their names there."""
        axes = {name: name for name in ("model", "retriever", "k", "pattern", "freeze", "epochs", "seed")}
        axes["verbalizer"] = "pattern"
        unused = [name for name, axis in axes.items() if axis not in self.needs.axes]
        if self.retriever == POOLING and self.encoder and "model" in unused:
            unused.remove("model")
        if self.encoder is None:
            unused.append("prefix")
        return unused

    def each(self, given: dict[str, str]) -> dict[str, str]:
        return by_label(given, self.classes)


def default_method(pool: pl.DataFrame) -> str:
    return "auto" if pool["label"].count() else "auto-unlabeled"


class Labeller:
    def __init__(
        self,
        settings: Settings,
        engine: Engine,
        pool: pl.DataFrame,
        learnt: Arrays | None = None,
        bitext: pl.DataFrame | None = None,
    ) -> None:
        """Fits, unless it is given what was `learnt` before. A `bitext` aligns the queries with the pool."""
        if bitext is not None and "alignment" not in settings.needs.axes:
            raise ParcError(f"The method {settings.method} has no use for a bitext. Use vote or a PARC method.")
        self.settings, self.engine = settings, engine
        if settings.prefix and settings.encoder:
            engine.prefixes = {settings.encoder: settings.prefix}
        self.pool = Pool(as_pool(pool), settings.classes)
        descriptions = list(settings.each(settings.descriptions).values())
        regime = regime_for(settings.method, freeze=settings.freeze, epochs=settings.epochs, seed=settings.seed)
        self.lesson = Lesson(self.pool, descriptions, settings.encoder, settings.pair, settings.model, regime)
        self.prompter = self._prompter() if settings.needs.stage == "score" else None
        self.learnt = self._fit(bitext) if learnt is None else learnt

    @cached_property
    def has_nearest(self) -> bool:
        return "retriever" in self.settings.needs.axes and not self.pool.rows.is_empty()

    def label(self, rows: pl.DataFrame) -> pl.DataFrame:
        """One row for each of `rows`; all null where there is no text. `choice` is a position in the classes."""
        queries, classes = usable(rows), self.settings.classes
        answer = self._answer(queries) if len(queries) else Answer.of(np.empty((0, len(classes))))
        table = answer.table(classes).with_columns(choice=answer.choices)
        if self.has_nearest:
            found = self.pool.rows[answer.nearest if answer.nearest is not None else []]
            similarity = pl.Series(answer.similarity, dtype=pl.Float32)
            table = table.with_columns(
                nearest_text=joined(as_typed(found)), nearest_label=found["label"], nearest_similarity=similarity
            )
        return over_all_rows(table, rows)

    def in_pool(self, rows: pl.DataFrame) -> pl.Series:
        """Which of the rows the method has learnt from."""
        return pl.Series([text in self._pool_texts for text in joined(rows)], dtype=pl.Boolean)

    @cached_property
    def _pool_texts(self) -> set[str]:
        return set(joined(self.pool.rows)) if "source" in self.settings.needs.axes else set()

    def warn_of_unknown_tokens(self, texts: Sequence[str], source: str) -> None:
        for model in self.settings.models[:1] if self.settings.encoder is None else self.settings.models:
            self.engine.unknown_rate(model, texts, source)

    def _prompter(self) -> Prompter:
        settings = self.settings
        require_head(self.engine.model(settings.model))
        template = settings.pattern or default_pattern(settings.pair)
        return Prompter(self.engine, settings.model, template, settings.each(settings.words))

    def _fit(self, bitext: pl.DataFrame | None) -> Arrays:
        settings, needs, rows = self.settings, self.settings.needs, self.pool.rows
        if "source" in needs.axes and not needs.pool_optional and rows.is_empty():
            raise ParcError(f"The method {settings.method} needs a pool of examples. Give one, or use auto-unlabeled.")
        if needs.labelled and rows["label"].null_count():
            raise ParcError(
                f"The method {settings.method} needs a label for every pool row. Add them, or use auto-unlabeled."
            )
        if "source" not in needs.axes and not rows.is_empty():
            log.warning("The method %s takes nothing from the pool but its labels' names.", settings.method)
        described = any(label_key(label) != label_key(text) for label, text in settings.descriptions.items())
        if described and settings.method != "auto-unlabeled":
            log.warning("The method %s has no use for the labels' descriptions; auto-unlabeled has.", settings.method)
        if "k" in needs.axes and settings.k > len(rows):
            log.warning("k = %d is larger than the pool, so all its %d rows are used.", settings.k, len(rows))
        for model in settings.models:
            self.engine.model(model)  # a wrong name fails before any work is done
        if needs.stage == "fit":
            return fitted.fit(settings.method, self.engine, self.lesson)
        if not settings.encoder:
            return {}
        alignment = {} if bitext is None else alignment_from(self.engine, settings.encoder, usable(bitext))
        return alignment | {"pool": map_source(alignment, self.engine.embed(settings.encoder, joined(rows).to_list()))}

    def _answer(self, queries: pl.DataFrame) -> Answer:
        settings, texts = self.settings, joined(queries).to_list()
        if settings.needs.stage == "fit":
            answer = fitted.predict(settings.method, self.engine, self.lesson, self.learnt, queries)
        else:
            problem = Problem(
                queries["text", "text_b"].rows(),
                self.pool,
                np.empty((len(texts), 0), int),
                self.prompter,
                settings.seed,
            )
            if settings.encoder:
                found = top_k(
                    map_target(self.learnt, self.engine.embed(settings.encoder, texts)),
                    [self.learnt["pool"]],
                    settings.k,
                )
                problem = replace(problem, neighbours=found.rows)
            (answer,) = in_blocks(PREDICT[settings.method], problem, [settings.k])
            answer = answer.near(found) if settings.encoder else answer
        if answer.shortened is None and settings.models:
            return answer._replace(shortened=self.engine.too_long(settings.models, texts))
        return answer
