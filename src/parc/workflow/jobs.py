"""Jobs, their paths and their fingerprints.

A job's path ends in a digest of its settings, so experiments that ask for the same thing share it. Its job file holds
those settings, and the versions of all that they name: files, models and the stage's code. That file is an input of
the rule and is rewritten only when its content changes, which catches what Snakemake's own triggers miss.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from parc.models.hub import resolve
from parc.storage.files import digest, digest_files, read_json, write_text
from parc.storage.places import PACKAGE, SHIPPED

FORMAT = 1
RESULTS = "results"
CACHE = f"{RESULTS}/cache"
OUTPUTS = {
    "prepare": "rows/{}.parquet",
    "translate": "translated/{}.parquet",
    "validate": "validated/{}.json",
    "gate": "passed/{}.json",
    "embed": "embeddings/{}.parquet",
    "align": "alignments/{}.safetensors",
    "retrieve": "neighbours/{}.parquet",
    "count": "counts/{}.parquet",
    "score": "scores/{}.parquet",
    "fit": "fits/{}.safetensors",
    "label": "labelled/{}.parquet",
    "predict": "experiments/{}.parquet",
    "aggregate": "experiments/{}/metrics.tsv",
    "validation": "experiments/{}/validation.tsv",
    "similarity": "experiments/{}/similarity.tsv",
    "encoders": "experiments/{}/encoders.tsv",
    "report": "experiments/{}/report.html",
    "fetch": "fetched/{}",  # never written, so that the models are looked for each time
}


@dataclass(frozen=True, eq=False)
class Job:
    stage: str
    name: str
    settings: Any  # as JSON, with each job in it replaced by its output's path
    versions: dict[str, Any]
    needs: tuple["Job", ...]

    @classmethod
    def named(cls, stage: str, name: str, settings: dict[str, Any], **versions: Any) -> "Job":
        needs: dict[str, Job] = {}

        def as_path(job: Job) -> str:
            needs[job.output] = job
            return job.output

        plain = json.loads(json.dumps(settings, default=as_path))
        return cls(stage, name, plain, versions, tuple(needs.values()))

    @classmethod
    def shared(cls, stage: str, folders: Sequence[object], settings: dict[str, Any], **versions: Any) -> "Job":
        job = cls.named(stage, "", settings)
        name = "/".join(re.sub(r"[^\w+-]+", "_", Path(str(folder)).name)[:64] or "_" for folder in folders)
        return cls(stage, f"{name}-{digest(job.settings)[:10]}", job.settings, versions, job.needs)

    @property
    def output(self) -> str:
        return output_of(self.stage, self.name)

    def with_all_before(self, seen: set[str]) -> Iterator["Job"]:
        if self.output not in seen:
            seen.add(self.output)
            for need in self.needs:
                yield from need.with_all_before(seen)
            yield self

    @property
    def sealed(self) -> bool:
        """Whether damage to its output is looked for. What is under experiments/ is the user's to change."""
        return not OUTPUTS[self.stage].startswith(("experiments/", "fetched/"))

    @property
    def is_written(self) -> bool:
        path = Path(file_of(self.stage, self.name))
        return path.exists() and path.read_bytes() == self._text.encode()

    @property
    def is_done(self) -> bool:
        output, file = Path(self.output), Path(file_of(self.stage, self.name))
        return self.is_written and output.exists() and output.stat().st_mtime >= file.stat().st_mtime

    def write(self) -> None:
        if not self.is_written:
            write_text(Path(file_of(self.stage, self.name)), self._text)

    @cached_property
    def _text(self) -> str:
        content = {
            "format": FORMAT,
            "output": self.output,
            "inputs": [need.output for need in self.needs],
            "sealed": self.sealed,
            "settings": self.settings,
            "versions": self.versions | {"code": code_digest(self.stage)},
        }
        return json.dumps(content, sort_keys=True, indent=1)


def distinct(jobs: Iterable[Job]) -> list[Job]:
    return list({job.output: job for job in jobs}.values())


@cache
def identity(model: str) -> str:
    return resolve(model).identity


def output_of(stage: str, name: str) -> str:
    return f"{RESULTS}/{OUTPUTS[stage].format(name)}"


def file_of(stage: str, name: str) -> str:
    return f"{RESULTS}/jobs/{stage}/{name}.json"


def log_of(stage: str, name: str) -> str:
    return f"{RESULTS}/logs/{stage}/{name}.json"


def written_inputs(stage: str, name: str) -> list[str]:
    return read_json(Path(file_of(stage, name)))["inputs"]


@cache
def code_digest(stage: str) -> str:
    """A digest of the stage's script, and of every module of ours that it can reach."""
    found, waiting = set(), [SHIPPED / "scripts" / f"{stage}.py"]
    while waiting:
        if (path := waiting.pop()) not in found:
            found.add(path)
            waiting += _imports(path)
    return digest_files(sorted(found))


@cache
def _imports(path: Path) -> list[Path]:
    named = re.findall(r'run\("parc\.stages\.(\w+)"', path.read_text("utf-8"))
    modules = [PACKAGE / "stages" / f"{name}.py" for name in named]
    for package, names in re.findall(r"^ *from parc([\w.]*) import (\([^)]*\)|.*)", path.read_text("utf-8"), re.M):
        stem = PACKAGE.joinpath(*package.split("."))
        modules += [stem.with_suffix(".py"), stem / "__init__.py"]
        modules += [stem / f"{name}.py" for name in re.findall(r"\w+", names)]
    return [module for module in modules if module.is_file()]
