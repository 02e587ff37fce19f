"""The data that a user gives: how it is made ready, and whether the method can use it.

`cli/data.py` reads it from files, and `estimators/arguments.py` from Python's values.
"""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import polars as pl

from parc.datasets import languages
from parc.datasets.public import read_public
from parc.datasets.reader import RowReader
from parc.datasets.rows import as_pool, usable
from parc.datasets.target_data import public_dictionary
from parc.errors import ParcError
from parc.estimators.label_scheme import LabelScheme
from parc.estimators.settings import Spelling
from parc.formats.file import TableFile
from parc.methods import core
from parc.methods.adaptation.params import BitextParams
from parc.methods.base import Method, Needs
from parc.methods.data import Dictionary, TrainingData, dictionary_in, merged
from parc.params import Params
from parc.tasks.base import Task, check_labels
from parc.text import label_key

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class GivenData:
    data: TrainingData
    scheme: LabelScheme
    values: list[Any]  # the classes as the user has them, which may be numbers
    pair: bool  # whether the pool holds pairs of texts
    answered: Sequence[datetime | None]  # when each of the checked rows was


def parallel_to(pool: pl.DataFrame, silver: pl.DataFrame, source: str) -> pl.DataFrame:
    """The silver rows, each as the translation of the pool row in the same place."""
    if len(silver) != len(pool):
        raise ParcError(
            f"{source} has {len(silver):,} rows and the pool has {len(pool):,}, so they are not parallel. "
            "Give a translation of each pool row, in the same order."
        )
    return silver.with_columns(source_id=pool["id"])


def as_silver(silver: pl.DataFrame, pool: pl.DataFrame) -> pl.DataFrame:
    """Without empty and repeated rows. The translation of a repeated pool row goes with the copy that is kept."""
    copies = pool.join(as_pool(pool), on=["text", "text_b", "label"], nulls_equal=True, suffix="_kept")
    return as_pool(silver).with_columns(pl.col("source_id").replace(copies["id"], copies["id_kept"]))


def public_dictionaries(names: Iterable[str], mirror: Path | None) -> dict[str, Dictionary]:
    """By the languages' codes. One that has none is left out."""
    codes = dict.fromkeys(languages.require(name).code for name in names)
    parts = {code: part for code in codes if (part := public_dictionary(code))}
    for code in parts:
        log.info("The dictionary for %s is from GATITOS (Jones et al. 2023, CC BY 4.0).", languages.require(code).name)
    return {code: dictionary_in(read_public(part, mirror)) for code, part in parts.items()}


def dictionary_for(language: str | None, mirror: Path | None) -> Dictionary:
    """The public one, for when all rows are in that language."""
    if language is None:
        return {}
    if not isinstance(language, str):
        raise ParcError(f"`language` must be one language's code or name, not {language!r}.")
    found = public_dictionaries([language], mirror)
    if not found:
        log.info("There is no public dictionary for %s.", languages.require(language).name)
    return merged(found.values())


def read_bitext(file: TableFile) -> pl.DataFrame:
    rows = replace(RowReader.open(file, pair=True), label=None).read_all(None, own_ids=False)
    if incomplete := len(rows) - len(usable(rows)):
        log.warning("%s lacks one side or both in %d of its %d rows.", file.name, incomplete, len(rows))
    return rows


def warn_of_unused_mirror(mirror: Path | None, codes: Iterable[str], spelt: Spelling) -> None:
    """`codes` are the languages whose public dictionaries are wanted."""
    if mirror is not None and not any(map(public_dictionary, codes)):
        log.warning("No public dictionary has to be fetched, so %s is not used.", spelt("mirror"))


def takes_partly_labelled_pool(needs: Needs, has_codebook: bool) -> bool:
    """Without a codebook, an empty label is more likely a slip."""
    return needs.pool != "labelled" or (needs.descriptions and has_codebook)


def without_unusable_rows(data: TrainingData, needs: Needs) -> TrainingData:
    """Beside a codebook, a few rows may be labelled and the rest not."""
    labelled = data.pool.drop_nulls("label")
    is_partly_labelled = 0 < len(labelled) < len(data.pool)
    if needs.pool == "labelled" and is_partly_labelled and takes_partly_labelled_pool(needs, bool(data.descriptions)):
        log.warning(
            "%d of %d pool rows have no label, and are left out.", len(data.pool) - len(labelled), len(data.pool)
        )
        return replace(data, pool=labelled)
    return data


def check_data(method: Method[Any], task: Task, data: TrainingData, params: Params, spelt: Spelling) -> None:
    """Refuse data that is missing, or that was given for nothing. `core.fit` checks the pool."""
    core.check_kind(method, task)
    if data.other is not None:
        core.check_takes_other(method, task.pair)
    check_labels(task, data.descriptions)
    if not method.adapts:
        _check_without_adaptation(method, data, params, spelt)
    if not task.pair:  # which the method itself refuses
        check_takes_only_bitext(method, data, spelt)
    _check_silver(method, task, data, params, spelt)

    needs = method.needs(params)
    if needs.pool == "none" and not data.pool.is_empty():
        log.warning("The method %s takes nothing from the pool but its labels' names.", method.name)
    is_described = any(label_key(label) != label_key(text) for label, text in data.descriptions.items())
    if is_described and not needs.descriptions:
        log.warning("The method %s has no use for the labels' descriptions; auto and auto-unlabeled have.", method.name)
    if needs.pool == "labelled":
        _warn_of_labels_with_no_example(method, task, data, needs)
        _warn_of_blank_label_sets(data)


def check_takes_only_bitext(method: Method[Any], data: TrainingData, spelt: Spelling) -> None:
    """For the methods that learn from a bitext, and would otherwise go without."""
    has_more = data.dictionary or data.dictionaries or len(data.checked)
    if issubclass(method.Params, BitextParams) and (data.bitext is None or has_more):
        raise ParcError(f"The method {method.name} takes {spelt('bitext')}, and no other help. auto takes any.")


def check_takes_checked(method: Method[Any]) -> None:
    if not method.adapts:
        raise ParcError(f"The method {method.name} has no use for checked rows. Use auto, or add them to the pool.")


def _warn_of_labels_with_no_example(method: Method[Any], task: Task, data: TrainingData, needs: Needs) -> None:
    """Only a description or a prompt's word can stand in for examples."""
    if needs.masked_lm or (needs.descriptions and not task.pair) or data.pool.is_empty():
        return
    counts = task.indicators(pl.concat([data.pool, data.silver]).drop_nulls("label")).sum(0)
    if missing := [label for label, count in zip(task.classes, counts, strict=True) if not count]:
        log.warning("The pool has no example of %s, so %s cannot learn that.", ", ".join(missing)[:200], method.name)


def _warn_of_blank_label_sets(data: TrainingData) -> None:
    """Beside a codebook, a pool of single labels may be partly labelled. One of sets of labels cannot be."""
    blank = int((data.pool["label"] == "").sum())
    if data.descriptions and blank > len(data.pool) / 2:
        log.warning(
            "%d of %d pool rows are learnt as rows that no label applies to. Take out any that nobody has labelled.",
            blank,
            len(data.pool),
        )


def _check_without_adaptation(method: Method[Any], data: TrainingData, params: Params, spelt: Spelling) -> None:
    _check_bitext(method, data, params, spelt)
    needs_dictionary = method.needs(params).dictionary
    if needs_dictionary and not data.dictionary:
        raise ParcError(f"The method {method.name} needs a dictionary. Give one with {spelt('dictionary')}.")
    if data.dictionaries or (data.dictionary and not needs_dictionary):
        raise ParcError(f"The method {method.name} has no use for a dictionary. Use auto or auto-unlabeled.")
    if len(data.checked):
        check_takes_checked(method)


def _check_bitext(method: Method[Any], data: TrainingData, params: Params, spelt: Spelling) -> None:
    alignment = getattr(params, "alignment", None)
    if data.bitext is None:
        if alignment == "procrustes":
            raise ParcError(f"The alignment procrustes is learnt from a bitext. Give one with {spelt('bitext')}.")
    elif alignment is None:
        raise ParcError(f"The method {method.name} has no use for a bitext. Use auto, vote or a PARC method.")
    elif alignment == "none":
        log.warning("%s is none, so the bitext is not used.", spelt("alignment"))


def _check_silver(method: Method[Any], task: Task, data: TrainingData, params: Params, spelt: Spelling) -> None:
    wanted = method.needs(params).silver
    silver = data.silver
    if silver.is_empty():
        if wanted != "none":
            raise ParcError(f"The method {method.name} needs rows in your language. Give them with {spelt('silver')}.")
        return
    if wanted == "none":
        raise ParcError(
            f"The method {method.name} has no use for silver rows. Use finetune-projected or finetune-self-trained."
        )
    if task.pair != (silver["text_b"].count() > 0):
        raise ParcError(f"The pool holds {'pairs' if task.pair else 'single texts'}, and the silver rows must too.")
    if wanted == "labelled" and not (silver["label"].count() or silver["source_id"].count()):
        raise ParcError(
            f"The silver rows have no labels. Add them, or say with {spelt('parallel')} that they translate the pool's."
        )
