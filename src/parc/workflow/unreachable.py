"""The outputs in results/ that no experiment's results come from any more."""

from collections.abc import Container, Iterable
from pathlib import Path

from parc.storage.checksums import delete_with_checksum
from parc.storage.files import read_json
from parc.workflow import paths

# Each of these has a folder for each experiment.
OF_AN_EXPERIMENT = ("neighbours", "fits", "students", "counts", "scores", "predictions")
SHARED = ("rows", "translated", "validated", "passed", "embeddings", "alignments")
WANTED_FOR_THEMSELVES = ("models", "trained", "links")
LOGS = Path(paths.RESULTS, "logs")


def unreachable_outputs(defined: Container[str] | None) -> list[Path]:
    """`defined` are the config's experiments. With no config, all count."""
    names = {path.name for folder in (*OF_AN_EXPERIMENT, "experiments") for path in (LOGS / folder).glob("*")}
    wanted = [output for folder in WANTED_FOR_THEMSELVES for output in _recorded_outputs(folder)]
    for name in names:
        if defined is None or name in defined:
            wanted += _ends_of(name)
    # A fit's two files have one stem.
    reached = {Path(output).with_suffix("") for output in _with_their_inputs(wanted)}
    files = (path for folder in (*OF_AN_EXPERIMENT, *SHARED) for path in Path(paths.RESULTS, folder).rglob("[!.]*"))
    return sorted(path for path in files if _is_output(path) and path.with_suffix("") not in reached)


def delete_output(path: Path) -> None:
    """With what its job logged."""
    delete_with_checksum(path)
    record = paths.record(path.as_posix())
    record.unlink(missing_ok=True)
    record.with_name(f"{path.stem}.log").unlink(missing_ok=True)


def _ends_of(experiment: str) -> list[str]:
    """Its results. Until it has those, all that it has made."""
    if Path(paths.result(experiment, "metrics.tsv")).exists():
        return _recorded_outputs(f"experiments/{experiment}")
    return [output for folder in OF_AN_EXPERIMENT for output in _recorded_outputs(f"{folder}/{experiment}")]


def _recorded_outputs(folder: str) -> list[str]:
    records = (LOGS / folder).rglob("*.json")
    return [f"{paths.RESULTS}/{record.relative_to(LOGS).with_suffix('').as_posix()}" for record in records]


def _with_their_inputs(outputs: Iterable[str]) -> set[str]:
    found = set(outputs)
    waiting = list(found)
    while waiting:
        record = paths.record(waiting.pop())
        if record.exists():
            new = set(read_json(record)["inputs"]) - found
            found |= new
            waiting += new
    return found


def _is_output(path: Path) -> bool:
    """A file that the user put there has no record."""
    first_output = path.with_suffix(".safetensors") if path.parts[1] == "fits" else path
    return path.is_file() and paths.record(first_output.as_posix()).exists()
