"""Lay the user's config over the shipped definitions, and check it."""

import difflib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from parc.config.grid import Grid, ShippedGrid
from parc.config.schema import Config
from parc.config.values import Section
from parc.errors import ParcError
from parc.storage.places import RESOURCES
from parc.training.config import Architecture

MOST_SUGGESTED = 30  # names in a message

# What release 0.1.0 shipped. A config has always been laid over these, however whole its own definition is.
ALWAYS_MERGED = {
    "tasks": {"demo-topic", "demo-sentiment", "amazon", "ag_news", "xnli", "sib200", "sib200-dev"},
    "models": set(),
    "experiments": {
        *("demo", "table1", "table1-prompts", "table1-finetune", "effect-of-k", "languages", "robustness", "unseen"),
        *("translation", "patterns", "conc", "finetuned", "paper", "auto", "descriptions", "pairs", "sib200"),
        *("transfer", "encoders", "alignment", "single-texts"),
    },
}


def load_config(given: Mapping[str, Any], source: str) -> Config:
    """`source` names the user's file in messages."""
    try:
        return Config.model_validate(overlay(_shipped_beside(given), given))
    except ValidationError as error:
        raise ParcError(f"{source}: {_explain(error)}") from None


def experiments_in(path: Path) -> set[str]:
    """The names of those that are shipped, or that this config file defines."""
    try:
        given = _read_yaml(path)
        return {*_shipped()["experiments"], *map(str, (given or {}).get("experiments") or {})}
    except yaml.YAMLError, AttributeError, TypeError:
        raise ParcError(f"{path} is not a config. Correct it, or name another with --configfile.") from None


def grids_of(config: Config, name: str, within: tuple[str, ...] = ()) -> list[Grid]:
    if name not in config.experiments:
        raise ParcError(f"there is no experiment {name!r}.{suggest(name, config.experiments)}")
    if name in within:
        raise ParcError(f"the experiment {name!r} includes itself. Remove it from {within[-1]!r}.")
    grids = []
    for entry in config.experiments[name]:
        if isinstance(entry, str):
            grids += grids_of(config, entry, (*within, name))
        else:
            grids.append(entry)
    return grids


def suggest(name: str, known: Iterable[str]) -> str:
    known = list(known)
    if close := difflib.get_close_matches(name, known, 1, 0.75):
        return f" Did you mean {close[0]!r}?"
    if not known:
        return ""
    if len(known) > MOST_SUGGESTED:
        known = [*known[:MOST_SUGGESTED], "…"]
    return f" Use one of: {', '.join(known)}."


def overlay(under: Any, over: Any) -> Any:
    """Mappings merge and everything else is replaced. A mapping over a list of grids changes each of them."""
    if not isinstance(over, Mapping):
        return over
    if isinstance(under, list) and all(isinstance(grid, Mapping) for grid in under):
        return [overlay(grid, over) for grid in under]
    under = under if isinstance(under, Mapping) else {}
    return {**under, **{key: overlay(under.get(key), value) for key, value in over.items()}}


def _shipped_beside(given: Mapping[str, Any]) -> dict[str, Any]:
    """Without those whose name the user has for a whole definition. Theirs may be older, and must not change."""
    shipped = _shipped()
    for section, definitions in shipped.items():
        own = given.get(section)
        if not isinstance(own, Mapping):
            continue
        for name, definition in own.items():
            if name not in ALWAYS_MERGED[section] and _is_whole(section, definition):
                definitions.pop(name, None)
    return shipped


def _is_whole(section: str, definition: Any) -> bool:
    if not isinstance(definition, Mapping):
        return False
    if section == "tasks":
        return "test" in definition and ("pool" in definition or "labels" in definition)
    return "tasks" in definition or {"base", "objective"} <= definition.keys()


def _shipped() -> dict[str, Any]:
    definitions = {name: _read_yaml(RESOURCES / f"{name}.yaml") for name in ("tasks", "models", "experiments")}
    for task in definitions["tasks"].values():
        for split in ("pool", "test"):
            task[split] = {language: str(RESOURCES / path) for language, path in task.get(split, {}).items()}
    return definitions


def _read_yaml(path: Path) -> Any:
    return yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def _explain(error: ValidationError) -> str:
    fault = _chief_fault(error.errors())
    keys = [key for key in fault["loc"] if isinstance(key, str) and key != "Grid" and "[" not in key]
    if fault["type"] == "unknown_key":
        keys.append(fault["ctx"]["key"])
        message = _unknown_key(keys[-1], fault["ctx"]["known"])
    elif fault["type"] == "extra_forbidden":
        message = _unknown_key(keys[-1], [])
    elif fault["type"] == "value_error":
        message = str(fault["ctx"]["error"])
    elif fault["type"] == "missing":
        message = "this key is required. Add it"
    else:
        message = f"{fault['msg']}, not {str(fault['input'])[:80]!r}"
    full_stop = "" if message[-1] in ".?" else "."
    return f"{'.'.join(keys)}: {message}{full_stop}"


def _chief_fault(faults: list[ErrorDetails]) -> ErrorDetails:
    """An unknown key comes first, as it may be why another is missing."""
    for fault in faults:
        if fault["type"] in ("extra_forbidden", "unknown_key"):
            return fault
    # An experiment's entry is a name or a grid, and pydantic reports a failure as each.
    for fault in faults:
        if not ("function-after" in str(fault["loc"]) and fault["type"] == "string_type"):
            return fault
    return faults[0]


def _unknown_key(key: str, also_known: list[str]) -> str:
    known = {
        name for section in [*Section.__subclasses__(), ShippedGrid, Architecture] for name in section.model_fields
    }
    if close := difflib.get_close_matches(key, known.union(also_known) - {key}, 1):
        return f"unknown key. Did you mean {close[0]!r}?"
    return "unknown key. Remove it, or check its indentation"
