"""What an experiment was run with, and what it cost."""

import platform
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml

from parc.report.paths import is_absolute
from parc.report.table import Entry, Number, Table
from parc.storage.files import read_json

PACKAGES = ("parc", "torch", "transformers", "tokenizers", "sentence-transformers", "snakemake", "polars", "sacrebleu")
MODEL_KEYS = ("models", "retrievers")  # of a grid
FILE_KEYS = ("pool", "test", "references", "bitext", "dictionaries")  # of a task


def read_logs(paths: Sequence[str]) -> list[dict[str, Any]]:
    return [read_json(path) for path in map(Path, paths) if path.exists() and path.stat().st_size]


def provenance(config: dict[str, Any], models: Sequence[str], logs: Sequence[dict[str, Any]]) -> dict[str, Any]:
    rows: list[list[Entry]] = []
    for stage in dict.fromkeys(log["stage"] for log in logs):
        own = [log for log in logs if log["stage"] == stage]
        counts = sum((Counter(log.get("counts", {})) for log in own), Counter[str]())
        seconds = [Number(sum(log.get(name, 0) for log in own)) for name in ("seconds", "model_seconds")]
        rows.append(
            [stage, len(own), *seconds, ", ".join(f"{count:,} {what}" for what, count in sorted(counts.items()))]
        )
    note = "Each job's latest run. What came from the cache took its time in an earlier one."
    return {
        "stages": Table("stages", "Time by stage", note, ["stage", "jobs", "seconds", "in the model", "work"], rows),
        "facts": {
            "Models": ", ".join(name if "@" in name else f"a folder with the digest {name}" for name in models)
            or "none",
            "Devices": ", ".join(sorted({f"{log['device']} ({log['precision']})" for log in logs if "device" in log}))
            or "none",
            "Versions": ", ".join(
                [f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in PACKAGES)]
            ),
        },
        "config": yaml.safe_dump(config, sort_keys=False, allow_unicode=True, default_flow_style=None),
    }


def models_in(config: dict[str, Any]) -> list[str]:
    models = [model for grid in config["grids"] for key in MODEL_KEYS for model in grid.get(key) or []]
    if config["translator"]:
        models.append(config["translator"])
    return models


def files_in(config: dict[str, Any]) -> list[str]:
    return [file["path"] for file in _file_settings(config)]


def with_short_paths(config: dict[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    """Only the keys that hold a path change, because a label or a pattern may look like one."""
    short = {path: name for path, name in names.items() if is_absolute(path)}
    config = deepcopy(config)
    config["translator"] = short.get(config["translator"], config["translator"])
    for grid in config["grids"]:
        for key in MODEL_KEYS:
            if grid.get(key):
                grid[key] = [short.get(model, model) for model in grid[key]]
    for file in _file_settings(config):
        file["path"] = short.get(file["path"], file["path"])
    return config


def _file_settings(config: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for task in config["tasks"].values():
        for key in FILE_KEYS:
            if isinstance(task.get(key), dict):  # a bitext may be a task's name
                yield from task[key].values()
