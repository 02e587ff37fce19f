"""`parc estimate`: how much a run has left to compute, and about how long that takes here."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

from parc.workflow.due_jobs import due_jobs
from parc.workflow.settings.base import Runtime
lazy from parc.models.pace import seconds_per_token, size_in_blocks
lazy from parc.workflow.estimate import Estimate
lazy from parc.workflow.stubs import DryRunEngine

UNITS = {"days": 86_400, "hours": 3600, "minutes": 60}
# How long a job takes to start, as a multiple of the time to import torch.
PLAIN_START = 0.3
MODEL_START = 1.5


def show_estimate(configfile: Path | None, settings: list[str]) -> None:
    arguments = ["--configfile", str(configfile)] if configfile else []
    if settings:
        arguments += ["--config", *(setting if "=" in setting else f"run={setting}" for setting in settings)]
    with ThreadPoolExecutor(1) as thread:
        planning = thread.submit(due_jobs, arguments)
        importing = _seconds_to_import("torch")
    jobs = planning.result()
    engine = DryRunEngine(next((job.stamp.runtime for job in jobs if job.stamp.runtime), Runtime()))
    for package in ("parc.workflow", "parc.methods", "parc.datasets"):
        logging.getLogger(package).setLevel(logging.ERROR)  # the run will say it
    left_out = Estimate(jobs, engine).left_out

    prompts = sum(count for (kind, _), count in engine.items.items() if kind == "prompts")
    print(f"{prompts:,.0f} prompts are not yet cached, and {len(jobs):,} jobs are due.")
    if not jobs:
        return
    pace = seconds_per_token(engine.hardware)
    total = importing * sum(MODEL_START if job.stamp.runtime else PLAIN_START for job in jobs)
    for (kind, name), tokens in (+engine.tokens).items():
        seconds = tokens * pace * size_in_blocks(engine.model(name))
        total += seconds
        print(f"  {engine.items[kind, name]:12,.0f} {kind} for {name}: {tokens:,} tokens, {_duration(seconds)}")
    hardware = f"{engine.hardware.name} in {engine.hardware.precision}"
    print(f"{'At least' if left_out else 'About'} {_duration(total)} in all on {hardware}, one job at a time.")
    if left_out:
        rules = ", ".join(f"{count} {rule}" for rule, count in left_out.items())
        print(f"That leaves out the models' time in these jobs: {rules}.")


def _seconds_to_import(module: str) -> float:
    started = time.perf_counter()
    import_module(module)
    return time.perf_counter() - started


def _duration(seconds: float) -> str:
    for unit, size in UNITS.items():
        if seconds >= 2 * size:
            return f"{seconds / size:.1f} {unit}"
    return f"{seconds:.0f} s"
