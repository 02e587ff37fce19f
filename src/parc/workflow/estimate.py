"""What a run would cost: its jobs are rehearsed in a temporary folder, with stand-ins for the models."""

import os
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from parc.config.schema import Config
from parc.models.engine import Engine
from parc.progress import progress
from parc.stages.count import count
from parc.stages.embed import embed
from parc.stages.job import Work
from parc.stages.prepare import prepare
from parc.stages.retrieve import retrieve
from parc.stages.score import score
from parc.workflow.jobs import CACHE, Job
from parc.workflow.stubs import Bill, Rehearsal

REHEARSED = {stage.__name__: stage for stage in (prepare, embed, retrieve, count, score)}
UNKNOWN = ("translate", "align", "fit", "label", "encoders")  # they take time that a rehearsal cannot tell
JOB_SECONDS = 0.5  # to start a process that loads no model


@dataclass(frozen=True)
class Estimate:
    bill: Bill
    jobs: int  # that would run
    uncounted: Counter[str]  # by stage
    host_seconds: float

    @property
    def seconds(self) -> float:
        # The first model's loading was timed with the import of torch, which every such job pays.
        loading = self.bill.loads * max((pace.loading for pace in self.bill.paces.values()), default=0)
        return sum(map(self.bill.seconds, self.bill.items)) + loading + self.host_seconds + self.jobs * JOB_SECONDS


def estimate(config: Config, jobs: Sequence[Job]) -> Estimate:
    """`jobs` come after those that they need."""
    bill, real, due = Bill(), Engine(None, config.precision), _due(jobs)
    uncounted, unknown, moved, started = Counter[str](), set[str](), {}, time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, progress("jobs", len(due)) as bar:
        moved[CACHE] = f"{folder}/cache"
        if Path(CACHE).is_dir():
            shutil.copytree(Path(CACHE).resolve(), moved[CACHE], copy_function=os.symlink)
        for number, job in enumerate(due):
            if (
                job.stage in UNKNOWN
                or job.stage in REHEARSED
                and unknown.intersection(need.output for need in job.needs)
            ):
                unknown.add(job.output)
                uncounted[job.stage] += 1
            elif job.stage in REHEARSED:
                moved[job.output] = f"{folder}/{number}.parquet"
                work = Work(_moved(job.settings, moved), Path(moved[job.output]), engine=partial(Rehearsal, bill, real))
                REHEARSED[job.stage](work)
            bar.update()
    return Estimate(bill, len(due), uncounted, time.perf_counter() - started - bill.timing)


def _due(jobs: Sequence[Job]) -> list[Job]:
    due: dict[str, Job] = {}
    for job in jobs:
        if not job.is_done or any(need.output in due for need in job.needs):
            due[job.output] = job
    return list(due.values())


def _moved(settings: Any, moved: dict[str, str]) -> Any:
    if isinstance(settings, dict):
        return {key: _moved(value, moved) for key, value in settings.items()}
    if isinstance(settings, list):
        return [_moved(value, moved) for value in settings]
    return moved.get(settings, settings) if isinstance(settings, str) else settings
