"""`parc estimate`: how much a run has left to compute, and about how long that takes here."""

import logging
from pathlib import Path

from parc.workflow.due_jobs import due_jobs
from parc.workflow.estimate import estimate
from parc.workflow.settings import Runtime
from parc.workflow.stages.job import new_engine

UNITS = {"days": 86_400, "hours": 3600, "minutes": 60}


def show_estimate(configfile: Path | None, settings: list[str]) -> None:
    arguments = ["--configfile", str(configfile)] if configfile else []
    if settings:
        arguments += ["--config", *(setting if "=" in setting else f"run={setting}" for setting in settings)]
    jobs = due_jobs(arguments)
    runtime = next((job.stamp.runtime for job in jobs if job.stamp.runtime), Runtime())
    real = new_engine(Runtime(runtime.precision, runtime.device, None, runtime.prefixes))
    for package in ("parc.workflow", "parc.methods"):
        logging.getLogger(package).setLevel(logging.ERROR)  # the run will say it
    found = estimate(jobs, real)

    cost = found.models
    prompts = sum(count for (kind, _), count in cost.items.items() if kind == "prompts")
    print(f"{prompts:,} prompts are not yet cached, and {found.jobs:,} jobs are due.")
    for (kind, model), count in cost.items.items():
        tokens = cost.tokens[kind, model]
        print(f"  {count:12,} {kind} for {model}: {tokens:,} tokens, {_duration(cost.seconds((kind, model)))}")
    if found.jobs:
        hardware = f"{real.hardware.name} in {real.hardware.precision}"
        print(f"About {_duration(found.seconds)} in all on {hardware}, one job at a time.")
    if found.uncounted:
        rules = ", ".join(f"{count} {rule}" for rule, count in found.uncounted.items())
        print(f"That leaves out the jobs that train, translate or analyse, and those that wait for them: {rules}.")


def _duration(seconds: float) -> str:
    for unit, size in UNITS.items():
        if seconds >= 2 * size:
            return f"{seconds / size:.1f} {unit}"
    return f"{seconds:.0f} s"
