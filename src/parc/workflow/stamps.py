"""A job's stamp: its settings, and the version of every file, model and module that it depends on.

The stamp is an input of the job's rule, and is named by its content. Any change therefore makes a new file, which is
newer than the output. That catches what Snakemake's own triggers miss, such as an edited module or a changed file with
an old time. And as no stamp is ever rewritten, planning cannot disturb a job that is running.
"""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import msgspec

from parc.storage.files import write_text
from parc.workflow.settings.base import Inputs, Runtime

FORMAT = 2


@dataclass(frozen=True, kw_only=True)
class Stamp[S]:
    format: int = FORMAT
    rule: str
    stage: str
    settings: S
    inputs: Inputs
    runtime: Runtime | None  # None for a job that runs no model
    files: dict[str, str]  # their digests
    models: dict[str, str]  # their identities
    code: str


def write_stamp[S](stamp: Stamp[S], folder: Path) -> Path:
    content = msgspec.json.format(msgspec.json.encode(stamp), indent=1)
    path = folder / f"{hashlib.sha256(content).hexdigest()[:16]}.json"
    if not (path.exists() and path.read_bytes() == content):
        write_text(path, content.decode())
    return path


def read_stamp[S](path: Path, settings: type[S]) -> Stamp[S]:
    return msgspec.json.decode(path.read_bytes(), type=Stamp[settings])  # type: ignore[valid-type]


def delete_other_stamps(path: Path) -> None:
    """The output is not theirs. If their settings come back, they must be written anew, to be newer than it."""
    for other in path.parent.glob("*.json"):
        if other != path:
            other.unlink(missing_ok=True)
