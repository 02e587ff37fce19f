"""Rows of the public data sets, and folders to run the workflow in."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl
import yaml

from parc.datasets.catalog import catalog
from parc.datasets.public import read_public
from parc.datasets.rows import sample, usable
from parc.storage.files import read_json
from parc.storage.places import RESOURCES, SHIPPED

MIRROR = os.environ.get("PARC_BENCHMARK_MIRROR")
TEN = ["af", "jv", "mn", "my", "sw", "ta", "te", "tl", "ur", "uz"]
PARC = [sys.executable, "-m", "parc"]


def rows(dataset: str, split: str, languages: Sequence[str], count: int) -> pl.DataFrame:
    """`count` rows in all, drawn evenly from the languages."""
    sets = {one: read_public(catalog(dataset)[split, one], Path(MIRROR) if MIRROR else None) for one in languages}
    return pl.concat(sample(found, count // len(sets), f"timing {language}") for language, found in sets.items())


def public_rows(dataset: str, split: str, languages: Sequence[str], most: int | None = None) -> pl.DataFrame:
    """Up to `most` rows of each language."""
    mirror = Path(MIRROR) if MIRROR else None
    sets = {language: read_public(catalog(dataset)[split, language], mirror) for language in languages}
    return pl.concat(usable(sample(found, most, language)) for language, found in sets.items())


def english_pool(dataset: str) -> pl.DataFrame:
    return public_rows(dataset, "pool", ["eng_Latn" if dataset.startswith("sib200") else "en"])


def descriptions_of(task: str) -> dict[str, str]:
    return yaml.safe_load((RESOURCES / "tasks.yaml").read_text("utf-8"))[task]["descriptions"]


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder)


def snakemake(*targets: str, gpus: int = 1, **config: object) -> list[str]:
    settings = [f"{key}={value}" for key, value in ({"mirror": MIRROR} | config).items() if value]
    start = [sys.executable, "-m", "snakemake", *targets, "-s", str(SHIPPED / "Snakefile")]
    return [*start, "--cores", "8", "--resources", f"gpu={gpus}", *(["--config", *settings] if settings else [])]


def job_logs(folder: Path) -> list[dict[str, Any]]:
    return [read_json(path) for path in folder.glob("results/logs/**/*.json")]


def save_tiny_models(folder: Path) -> None:
    """The tests' random models, as `model` and `retriever`."""
    code = "import pathlib, sys, tiny; at = pathlib.Path(sys.argv[1])"
    code += "; tiny.save_model(at / 'model'); tiny.save_retriever(at / 'retriever')"
    subprocess.run([sys.executable, "-c", code, folder], cwd=SHIPPED / "tests", check=True, capture_output=True)
