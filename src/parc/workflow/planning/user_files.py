"""Read a user's file through while planning, so that a bad one stops the run before any job starts."""

from dataclasses import asdict, dataclass
from pathlib import Path

import msgspec

from parc.config.values import DataFile
from parc.storage.files import digest, write_text
from parc.workflow import paths
from parc.workflow.planning.versions import Versions
from parc.workflow.settings.base import UserFile
from parc.workflow.settings.sets import Labelling
lazy from parc.workflow.stages.prepare import labels_of, read_file


@dataclass(frozen=True)
class Requirements:
    labelling: Labelling = Labelling()
    pair: bool | None = None
    labelled: bool = False
    own_ids: bool = False


@dataclass(frozen=True)
class Contents:
    rows: int
    pair: bool
    labelled: bool
    labels: list[str]


def user_file(given: DataFile) -> UserFile:
    return UserFile(**given.model_dump() | {"path": str(Path(given.path).expanduser())})


def contents_of(file: UserFile, required: Requirements, versions: Versions) -> Contents:
    """The answer is kept under a digest of the question, so a large file is read only when it has changed."""
    content = versions.of_file(file.path) if Path(file.path).is_file() else None
    question = digest([vars(file), asdict(required), content, versions.of_stage("prepare")])
    answer = Path(paths.STAMPS, "files", f"{question}.json")
    try:
        return msgspec.json.decode(answer.read_bytes(), type=Contents)
    except FileNotFoundError, msgspec.DecodeError:
        contents = _read(file, required)
    write_text(answer, msgspec.json.encode(contents).decode())
    return contents


def _read(file: UserFile, required: Requirements) -> Contents:
    rows = read_file(file, required.pair, required.labelling, required.labelled, required.own_ids)
    return Contents(
        rows=len(rows),
        pair=rows["text_b"].count() > 0,
        labelled=rows["label"].count() > 0,
        labels=sorted(labels_of(rows, required.labelling).unique()),
    )
