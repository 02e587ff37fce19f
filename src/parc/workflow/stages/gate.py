"""Hold the run if a translated set fails the config's thresholds."""

import json
from pathlib import Path

from parc.errors import ParcError
from parc.storage.files import read_json, write_text
from parc.workflow.settings.sets import Gate
from parc.workflow.stages.job import Job


def run(settings: Gate, job: Job) -> None:
    found = read_json(Path(settings.check))
    for key, limit in settings.thresholds.items():
        side, _, name = key.partition("_")
        value = found["flagged"] / found["rows"] if name == "flagged" else found.get(name)
        if value is None:
            continue
        fails = value > limit if side == "max" else value < limit
        if fails:
            raise ParcError(
                f"The {found['language']} {found['split']} set of {found['task']} fails thresholds.{key}: {value:.3g} "
                f"against {limit:g}. Its flagged rows are in {settings.check}. Mend them, or change the threshold."
            )
    write_text(job.output, json.dumps(settings.thresholds))
