"""Read a user's file through while planning, so that a bad one stops the run before any job starts."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from parc.config.schema import DataFile
from parc.storage.files import digest, write_text
from parc.workflow import paths
from parc.workflow.planning.versions import Versions
from parc.workflow.settings import UserFile


@dataclass(frozen=True)
class Requirements:
    classes: list[str] | None = None
    pair: bool | None = None
    labelled: bool = False
    own_ids: bool = False


@dataclass(frozen=True)
class Contents:
    rows: int
    pair: bool
    labels: list[str]


def user_file(given: DataFile) -> UserFile:
    return UserFile(**given.model_dump() | {"path": str(Path(given.path).expanduser())})


def contents_of(file: UserFile, required: Requirements, versions: Versions) -> Contents:
    """The answer is kept under a digest of the question, so a large file is read only when it has changed."""
    content = versions.of_file(file.path) if Path(file.path).is_file() else None
    question = digest([vars(file), vars(required), content, versions.of_stage("prepare")])
    answer = Path(paths.STAMPS, "files", f"{question}.json")
    try:
        return msgspec.json.decode(answer.read_bytes(), type=Contents)
    except (FileNotFoundError, msgspec.DecodeError):
        contents = _read(file, required)
    write_text(answer, msgspec.json.encode(contents).decode())
    return contents


def _read(file: UserFile, required: Requirements) -> Contents:
    from parc.workflow.stages.prepare import open_rows

    reader = open_rows(file, required.pair, required.labelled)
    rows = reader.read_all(required.classes, required.labelled, required.own_ids)
    return Contents(len(rows), rows["text_b"].count() > 0, sorted(rows["label"].drop_nulls().unique()))
