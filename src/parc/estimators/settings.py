"""From what a user chose to a method and its `Params`. It says which choices the method has no use for."""

import logging
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from parc.datasets.words.sentences import WORD_KINDS
from parc.errors import ParcError
from parc.methods.base import Method, Needs
from parc.methods.data import TrainingData
from parc.methods.registry import declared_settings, find_methods_in, method_named, method_of
from parc.models.engine import Engine
from parc.params import Params
from parc.tasks.base import Task

Spelling = Callable[[str], str]  # how the user writes a setting's name, such as --epochs

log = logging.getLogger(__name__)


def default_method(pool: pl.DataFrame) -> str:
    return "auto" if pool["label"].count() else "auto-unlabeled"


def find_method(method: str | type[Method[Any]], kind: str = "classification") -> Method[Any]:
    """By its name, by `module:Class` with the module in the working folder or installed, or from its class."""
    if not isinstance(method, str):
        return method_of(method)
    if ":" in method:
        find_methods_in(Path.cwd())
    return method_named(method, kind)


def params_for(
    method: Method[Any], task: Task, given: Mapping[str, Any], data: TrainingData, spelt: Spelling
) -> Params:
    """`given` has only the settings that the user chose, which may be those of any method."""
    options = method.Params.options()
    values = {name: value for name, value in given.items() if name in options}
    if data.bitext is not None and "alignment" in options:
        values.setdefault("alignment", "procrustes")
    params = method.Params.checked(values | {"of_pairs": task.pair})

    for_words = any(kind in WORD_KINDS for kind in method.kinds)
    declared = declared_settings(for_words) | dict.fromkeys(options, method.Params)
    for name, value in given.items():
        if name not in declared:
            raise ParcError(f"There is no setting {spelt(name)}. Those of {method.name} are: {', '.join(options)}.")
        if name in options and name not in params.unused():
            continue
        if name not in options:
            declared[name].checked({name: value})  # a wrong value is an error even where it would do no harm
        log.warning("The method %s has no use for %s.", method.name, spelt(name))
    return params


def set_prefix(engine: Engine, needs: Needs, prefix: str | None) -> None:
    if prefix and needs.sole_encoder:
        engine.prefixes[needs.sole_encoder] = prefix


def warn_of_unused_prefix(method: Method[Any], params: Params, prefix: str | None, spelt: Spelling) -> None:
    if prefix and not method.needs(params).sole_encoder:
        log.warning("The method %s has no use for %s.", method.name, spelt("prefix"))
