"""`parc estimate`: how much a run has left to compute, and about how long that takes here."""

import logging
from pathlib import Path
from typing import Any

import yaml

from parc.config.load import overlay
from parc.errors import ParcError
from parc.models.hardware import detect
from parc.storage.places import SHIPPED
from parc.workflow import Experiments
from parc.workflow.estimate import estimate


def show_estimate(configfile: Path | None, settings: list[str]) -> None:
    files = [configfile] if configfile else [path for path in [Path("config.yaml")] if path.exists()]
    given: dict[str, Any] = {}
    for path in (SHIPPED / "config.yaml", *files):
        given = overlay(given, _parsed(path.read_bytes(), path) or {})
    for setting in settings:
        key, equals, value = setting.partition("=")
        given = overlay(given, {key: _parsed(value, setting)} if equals else {"run": key})
    experiments = Experiments(given, files)
    logging.getLogger("parc.stages").setLevel(logging.ERROR)  # the run will say it
    found = estimate(experiments.config, experiments.all_jobs())

    bill, hardware = found.bill, detect(experiments.config.precision)
    prompts = sum(count for (kind, _), count in bill.items.items() if kind == "prompts")
    print(f"{prompts:,} prompts are not yet cached, and {found.jobs:,} jobs are due.")
    for work, count in bill.items.items():
        print(f"  {count:12,} {work[0]} for {work[1]}: {bill.tokens[work]:,} tokens, {_duration(bill.seconds(work))}")
    if found.jobs:
        print(f"About {_duration(found.seconds)} in all on {hardware.name} in {hardware.precision}, one job at a time.")
    if found.uncounted:
        jobs = ", ".join(f"{count} {stage}" for stage, count in found.uncounted.items())
        print(f"That leaves out the jobs that train, translate or analyse, and those that wait for them: {jobs}.")


def _parsed(text: str | bytes, source: object) -> Any:
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:
        raise ParcError(f"{source} is not valid YAML: {error}") from None


def _duration(seconds: float) -> str:
    size, unit = next(
        one for one in ((86_400, "days"), (3600, "hours"), (60, "minutes"), (0, "")) if seconds >= 2 * one[0]
    )
    return f"{seconds / size:.1f} {unit}" if size else f"{seconds:.0f} s"
