"""The outputs in results/ that no experiment's results come from any more."""

import os
from collections.abc import Iterable
from pathlib import Path

from parc.config.load import experiments_in
from parc.storage.checksums import delete_with_checksum
from parc.storage.files import read_json
from parc.workflow import paths

# Each of these has a folder for each experiment.
OF_AN_EXPERIMENT = ("neighbours", "fits", "students", "counts", "scores", "predictions")
SHARED = ("rows", "translated", "validated", "passed", "embeddings", "alignments")
WANTED_FOR_THEMSELVES = ("models", "trained", "links")
LOGS = Path(paths.RESULTS, "logs")


def unreachable_outputs(configfile: Path | None) -> list[Path]:
    """With no config, all experiments count."""
    # A fit's two files have one stem.
    reached = {Path(output).with_suffix("") for output in _with_their_inputs(_wanted_outputs(configfile))}
    files = (path for folder in (*OF_AN_EXPERIMENT, *SHARED) for path in Path(paths.RESULTS, folder).rglob("[!.]*"))
    unreached = sorted(path for path in files if _is_output(path) and path.with_suffix("") not in reached)
    config = configfile.read_text("utf-8") if configfile else ""
    return [path for path in unreached if path.with_suffix("").as_posix() not in config]  # a model that has yet to run


def delete_output(path: Path) -> None:
    """With what its job logged."""
    delete_with_checksum(path)
    record = paths.record(path.as_posix())
    record.unlink(missing_ok=True)
    record.with_name(f"{path.stem}.log").unlink(missing_ok=True)


def _wanted_outputs(configfile: Path | None) -> list[str]:
    experiments = {path.name for folder in (*OF_AN_EXPERIMENT, "experiments") for path in (LOGS / folder).glob("*")}
    if configfile:
        experiments &= experiments_in(configfile)
    wanted = [output for folder in WANTED_FOR_THEMSELVES for output in _recorded_outputs(folder)]
    for experiment in experiments:
        wanted += _ends_of(experiment)
    return wanted


def _ends_of(experiment: str) -> list[str]:
    """Its results, and all that it has made since those, as a run that has not finished needs that."""
    finished = paths.record(paths.result(experiment, "metrics.tsv"))
    since = finished.stat().st_mtime_ns if finished.exists() else 0
    made = [output for folder in OF_AN_EXPERIMENT for output in _recorded_outputs(f"{folder}/{experiment}", since)]
    return [*_recorded_outputs(f"experiments/{experiment}"), *made]


def _recorded_outputs(folder: str, since: int = 0) -> list[str]:
    records = [record for record in (LOGS / folder).rglob("*.json") if record.stat().st_mtime_ns > since]
    return [f"{paths.RESULTS}/{record.relative_to(LOGS).with_suffix('').as_posix()}" for record in records]


def _with_their_inputs(outputs: Iterable[str]) -> set[str]:
    found = set(outputs)
    waiting = list(found)
    while waiting:
        record = paths.record(waiting.pop())
        if record.exists():
            job = read_json(record)
            new = {*job["inputs"], *map(_from_here, job.get("model_names", []))} - found
            found |= new
            waiting += new
    return found


def _from_here(model: str) -> str:
    """A model may be named by the path of a fit's checkpoint."""
    return Path(os.path.relpath(model)).as_posix()


def _is_output(path: Path) -> bool:
    """A file that the user put there has no record."""
    first_output = path.with_suffix(".safetensors") if path.parts[1] == "fits" else path
    return path.is_file() and paths.record(first_output.as_posix()).exists()
