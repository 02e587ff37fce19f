"""What an experiment was run with, and what it cost."""

import platform
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml

from parc.datasets.catalog import GITHUB, SOURCES, catalog
from parc.report.paths import is_absolute
from parc.report.table import Entry, Number, ReportTable

PACKAGES = ("torch", "transformers", "tokenizers", "sentence-transformers", "snakemake", "polars", "sacrebleu")
MODEL_KEYS = ("models", "retrievers")  # of a grid
FILE_KEYS = ("pool", "test", "references", "bitext", "dictionaries")  # of a task
TRAINING_MODEL_KEYS = ("base", "aligner")  # of a model that the config defines
TRAINING_FILE_KEYS = ("text", "second_text", "bitexts", "dictionaries")

# A job's `stage`, `seconds`, `notices`, and the digests of the `files` that it read. One that used models adds
# `counts`, `model_seconds`, `device`, `precision` and their identities as `models`.
Record = Mapping[str, Any]


@dataclass(frozen=True)
class Provenance:
    facts: dict[str, str]
    stages: ReportTable
    config: str  # as YAML


def provenance(config: dict[str, Any], records: Sequence[Record], names: Mapping[str, str]) -> Provenance:
    """`names` has a short name for each path in the config."""
    identities = sorted({identity for record in records for identity in record.get("models", [])})
    models = [identity if "@" in identity else f"a folder with the digest {identity}" for identity in identities]
    devices = {f"{record['device']} ({record['precision']})" for record in records if "device" in record}
    versions = [f"Python {platform.python_version()}", *(f"{name} {version(name)}" for name in PACKAGES)]
    facts = {
        "Date": datetime.now(UTC).date().isoformat(),
        "PARC": version("parc"),
        "Public data": _public_data(config) or "none",
        "Files": _file_digests(config, records, names) or "none",
        "Models": ", ".join(models) or "none",
        "Devices": ", ".join(sorted(devices)) or "none",
        "Versions": ", ".join(versions),
    }
    as_yaml = yaml.safe_dump(
        _with_short_paths(config, names), sort_keys=False, allow_unicode=True, default_flow_style=None
    )
    return Provenance(facts, _time_by_stage(records), as_yaml)


def _public_data(config: dict[str, Any]) -> str:
    datasets = dict.fromkeys(task["dataset"] for task in config["tasks"].values() if task.get("dataset"))
    found = "; ".join(f"{name} from {', '.join(_revisions(name))}" for name in datasets)
    if found and config.get("mirror"):
        found += ". It was read from a local copy, which was not checked against those revisions."
    return found


def _revisions(dataset: str) -> list[str]:
    """Each as a GitHub repository and its commit."""
    revisions = []
    for part in catalog(dataset).values():
        for file in part.files:
            start = max(filter(file.startswith, SOURCES), key=len)
            owner, repository, commit, *_ = SOURCES[start].removeprefix(f"{GITHUB}/").split("/")
            revisions.append(f"{owner}/{repository}@{commit}")
    return list(dict.fromkeys(revisions))


def _file_digests(config: dict[str, Any], records: Sequence[Record], names: Mapping[str, str]) -> str:
    """Of the user's files, as they were when they were read."""
    digests = {Path(path): digest for record in records for path, digest in record.get("files", {}).items()}
    found = {names[path]: digests.get(Path(path).expanduser()) for path in files_in(config)}
    return ", ".join(f"{name} (digest {digest})" for name, digest in found.items() if digest)


def _time_by_stage(records: Sequence[Record]) -> ReportTable:
    rows: list[list[Entry]] = []
    for stage in dict.fromkeys(record["stage"] for record in records):
        jobs = [record for record in records if record["stage"] == stage]
        seconds = sum(job["seconds"] for job in jobs)
        model_seconds = sum(job.get("model_seconds", 0) for job in jobs)
        counts = Counter[str]()
        for job in jobs:
            counts += Counter(job.get("counts", {}))
        work = ", ".join(f"{count:,} {what}" for what, count in sorted(counts.items()))
        rows.append([stage, len(jobs), Number(seconds), Number(model_seconds), work])
    note = "Each job's latest run. What came from the cache took its time in an earlier one."
    return ReportTable("stages", "Time by stage", note, ["stage", "jobs", "seconds", "in the model", "work"], rows)


def models_in(config: dict[str, Any]) -> list[str]:
    models = [model for grid in config["grids"] for key in MODEL_KEYS for model in grid.get(key) or []]
    if config["translator"]:
        models.append(config["translator"])
    return models + [model[key] for model, key in _training_models(config)]


def files_in(config: dict[str, Any]) -> list[str]:
    return [file["path"] for file in _file_settings(config)]


def _with_short_paths(config: dict[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    """Only the keys that may hold a path change, because a label or a pattern may look like one."""
    short = {path: name for path, name in names.items() if is_absolute(path)}
    config = deepcopy(config)
    config["translator"] = short.get(config["translator"], config["translator"])
    for grid in config["grids"]:
        for key, values in grid.items():
            if isinstance(values, list):
                grid[key] = [short.get(value, value) if isinstance(value, str) else value for value in values]
    for model, key in _training_models(config):
        model[key] = short.get(model[key], model[key])
    for file in _file_settings(config):
        file["path"] = short.get(file["path"], file["path"])
    return config


def _file_settings(config: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for task in config["tasks"].values():
        for key in FILE_KEYS:
            if isinstance(task.get(key), dict):  # a bitext may be a task's name
                yield from task[key].values()
    for model in config.get("models", {}).values():
        for key in TRAINING_FILE_KEYS:
            yield from (source for source in model.get(key, []) if "path" in source)  # the others are a task's data


def _training_models(config: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str]]:
    """Each model that the config defines, with each of its keys that names another. A `base` may be a size instead."""
    for model in config.get("models", {}).values():
        yield from ((model, key) for key in TRAINING_MODEL_KEYS if isinstance(model.get(key), str))
