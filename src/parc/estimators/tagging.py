"""From what a user gave to a fitted tagger, and from documents to their tags. `parc tag` and `Tagger` share this."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from parc.datasets import languages
from parc.datasets.catalog import catalog
from parc.datasets.public import read_public
from parc.datasets.rows import as_pool, as_typed
from parc.datasets.words.documents import Document, Tagged
from parc.datasets.words.labels import classes_in, require_labels, with_classes
from parc.datasets.words.sentences import ENTITIES, PARSE, POS, WORD_KINDS, rows_from, unspaced, without_spaces
from parc.errors import ParcError
from parc.estimators.data import check_takes_checked, check_takes_only_bitext
from parc.estimators.fitted import FittedMethod
from parc.estimators.settings import Spelling, params_for
from parc.methods import core
from parc.methods.base import Method, Queries
from parc.methods.data import Dictionary, TrainingData, no_rows
from parc.models.engine import Engine
from parc.tasks.base import Task
from parc.tasks.kinds import task_of
from parc.text import name_key

BLOCK_WORDS = 30_000  # that are tagged at a time
BLOCK_DOCUMENTS = 10_000
TREEBANK = "the English Web Treebank (Silveira et al. 2014, CC BY-SA 4.0)"
PUBLIC_POOLS = {
    ENTITIES: ("ner", "Universal NER's English set (Mayhew et al. 2024, CC BY-SA)"),
    POS: ("ud-pos", TREEBANK),
    PARSE: ("ud-parse", TREEBANK),
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class GivenSentences:
    kind: str
    pool: pl.DataFrame | None = None  # None for the public English one
    labels: Sequence[str] = ()  # the types of entity to find; by default all
    checked: pl.DataFrame = field(default_factory=no_rows)
    bitext: pl.DataFrame | None = None
    dictionary: Dictionary = field(default_factory=dict)
    language: str | None = None
    mirror: Path | None = None


def kind_named(task: Any) -> str:
    if task not in WORD_KINDS:
        raise ParcError(f"There is no task {task!r}. Use one of: {', '.join(WORD_KINDS)}.")
    return task


def fit_tagger(
    method: Method[Any], given: GivenSentences, settings: Mapping[str, Any], engine: Engine, spelt: Spelling
) -> FittedMethod:
    kind = given.kind
    pool = _public_pool(kind, given.mirror) if given.pool is None else require_labels(given.pool, kind, "The pool")
    task = task_of(kind, _classes(pool, given, spelt))
    core.check_kind(method, task)
    data = TrainingData(
        pool=as_pool(with_classes(pool, kind, task.classes, source=None)),
        checked=checked_sentences(given.checked, task),
        bitext=given.bitext,
        dictionary=given.dictionary,
    )
    task.answer_counts(data.all_rows)  # which refuses a sentence that is too long
    if data.pool["label"].n_unique() < 2:
        raise ParcError("The pool needs at least two sentences with different tags. Add some.")
    _check_help(method, data, spelt)
    params = params_for(method, task, settings, data, spelt)
    code = languages.require(given.language).code if given.language else None
    return replace(FittedMethod.fit(method, task, data, params, engine), language=code)


def checked_sentences(rows: pl.DataFrame, task: Task) -> pl.DataFrame:
    """Those that have tags. A later answer replaces an earlier one."""
    if rows.is_empty():
        return rows
    source = "What was checked"
    labelled = require_labels(rows, task.kind, source)
    spelt = with_classes(labelled, task.kind, task.classes, source)
    return spelt.unique("text", keep="last", maintain_order=True)


def with_checked_sentences(fitted: FittedMethod, rows: pl.DataFrame) -> FittedMethod:
    check_takes_checked(fitted.method)
    checked = checked_sentences(rows, fitted.task)
    state = core.with_checked(
        fitted.method, fitted.task, fitted.state, checked, TrainingData(), fitted.params, fitted.engine
    )
    return replace(fitted, state=state)


def tag_documents(fitted: FittedMethod, documents: Iterable[Document]) -> Iterator[tuple[Document, list[Tagged]]]:
    """Each with the tags of its sentences. Only a block of them is in memory."""
    checked = {without_spaces(text): unspaced(text) for text in as_typed(fitted.state.checked)["text"]}
    if checked:  # they keep their tags only if they are cut in the same way
        documents = (document.cut_like(checked) if document.is_raw else document for document in documents)
    for block in _blocks(documents):
        rows = rows_from([replace(sentence, tags=None) for document in block for sentence in document.sentences])
        (table,) = core.predict(fitted.method, fitted.task, fitted.state, Queries(rows), [fitted.params], fitted.engine)
        found = (Tagged(unspaced(tags), confidences) for tags, confidences in table["prediction", "confidences"].rows())
        for document in block:
            yield document, [next(found) for _ in document.sentences]


def _blocks(documents: Iterable[Document]) -> Iterator[list[Document]]:
    block: list[Document] = []
    words = 0
    for document in documents:
        block.append(document)
        words += sum(len(sentence.words) for sentence in document.sentences)
        if words >= BLOCK_WORDS or len(block) >= BLOCK_DOCUMENTS:
            yield block
            block = []
            words = 0
    if block:
        yield block


def _public_pool(kind: str, mirror: Path | None) -> pl.DataFrame:
    dataset, credit = PUBLIC_POOLS[kind]
    log.info("With no pool, the tagger learns from %s.", credit)
    return read_public(catalog(dataset)["pool", "en"], mirror)


def _classes(pool: pl.DataFrame, given: GivenSentences, spelt: Spelling) -> list[str]:
    classes = classes_in(pool, given.kind)
    if not classes:
        raise ParcError(
            "The pool marks no entity, so there is nothing to learn. Check which of its columns has the tags."
        )
    if not given.labels:
        return classes
    if given.kind != ENTITIES:
        raise ParcError(f"{spelt('labels')} chooses among types of entity. Leave it out for {given.kind}.")
    for label in given.labels:
        if name_key(label) not in map(name_key, classes):
            raise ParcError(f"The pool has no entity of the type {label!r}. It has: {', '.join(classes)}.")
    return [name for name in classes if name_key(name) in map(name_key, given.labels)]


def _check_help(method: Method[Any], data: TrainingData, spelt: Spelling) -> None:
    check_takes_only_bitext(method, data, spelt)
    if data.has_target_data and not method.adapts:
        raise ParcError(f"The method {method.name} has no use for a dictionary, a bitext or checked rows. Use auto.")
