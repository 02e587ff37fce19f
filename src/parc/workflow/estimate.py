"""What a run would cost: its jobs are run in a temporary folder, with stubs for the models."""

import os
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from parc.models.engine import Engine
from parc.progress import progress
from parc.workflow import paths
from parc.workflow.due_jobs import DueJob
from parc.workflow.runner import load_stage
from parc.workflow.settings import Runtime
from parc.workflow.stages.job import Job
from parc.workflow.stubs import CostEstimate, DryRunEngine

COUNTED = ("prepare", "embed", "retrieve", "count", "score")
UNCOUNTED = (
    "translate",
    "procrustes",
    "align_words",
    "fit",
    "train_model",
    "export_model",
    "predict",
    "encoders",
)  # stubs cannot tell their time
JOB_SECONDS = 0.5  # to start a process that loads no model


@dataclass
class RunEstimate:
    jobs: int  # that would run
    models: CostEstimate = field(default_factory=CostEstimate)
    uncounted: Counter[str] = field(default_factory=Counter)  # by rule
    host_seconds: float = 0

    @property
    def seconds(self) -> float:
        # The first model's loading was timed with the import of torch, which every such job pays.
        loading = self.models.loads * max((pace.loading for pace in self.models.paces.values()), default=0)
        computing = sum(map(self.models.seconds, self.models.items))
        return computing + loading + self.host_seconds + self.jobs * JOB_SECONDS


def estimate(jobs: Sequence[DueJob], real: Engine) -> RunEstimate:
    found = RunEstimate(len(jobs))
    started = time.perf_counter()
    unknown: set[str] = set()
    with tempfile.TemporaryDirectory() as folder, progress("jobs", len(jobs)) as bar:
        sandbox = Sandbox(Path(folder), found.models, real)
        for job in jobs:
            rule = job.stamp.rule
            waits = any(unknown.intersection(inputs) for inputs in job.stamp.inputs.values())
            if rule in UNCOUNTED or (rule in COUNTED and waits):
                unknown.update(job.outputs)
                found.uncounted[rule] += 1
            elif rule in COUNTED:
                sandbox.run(job)
            bar.update()
    found.host_seconds = time.perf_counter() - started - found.models.timing
    return found


class Sandbox:
    """Runs jobs so that they write only to its folder."""

    def __init__(self, folder: Path, cost: CostEstimate, real: Engine) -> None:
        self.folder = folder
        self.cost = cost
        self.real = real
        self.moved: dict[str, str] = {}
        if Path(paths.CACHE).is_dir():
            shutil.copytree(Path(paths.CACHE).resolve(), folder / "cache", copy_function=os.symlink)

    def run(self, job: DueJob) -> None:
        run, stamp = load_stage(job.stamp.stage, job.stamp_path)
        settings = msgspec.convert(self._with_moved_paths(job.stamp.settings), type(stamp.settings))
        (output,) = job.outputs
        self.moved[output] = str(self.folder / output)
        run(settings, Job([self.folder / output], stamp.runtime or Runtime(), self._engine))

    def _engine(self, runtime: Runtime) -> Engine:
        return DryRunEngine(self.cost, self.real, self.folder / "cache" if runtime.cache else None)

    def _with_moved_paths(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._with_moved_paths(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._with_moved_paths(item) for item in value]
        return self.moved.get(value, value) if isinstance(value, str) else value
