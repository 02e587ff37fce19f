"""What an experiment was run with, and what it cost."""

import platform
from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml

from parc.data.files import read_json
from parc.report.table import Entry, Number, Table

PACKAGES = ("parc", "torch", "transformers", "tokenizers", "sentence-transformers", "snakemake", "polars", "sacrebleu")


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
        "config": yaml.safe_dump(
            _without_folders(config), sort_keys=False, allow_unicode=True, default_flow_style=None
        ),
    }


def _without_folders(value: Any) -> Any:
    """A report is sent to others, who have no use for the sender's home folder."""
    if isinstance(value, dict):
        return {key: _without_folders(one) for key, one in value.items()}
    if isinstance(value, list):
        return [_without_folders(one) for one in value]
    return f"…/{'/'.join(Path(value).parts[-2:])}" if isinstance(value, str) and value.startswith("/") else value
