"""Where a run gets each job's stamp: from the planner, or on a cluster's node from the run that planned it."""

import atexit
import inspect
import os
import sys
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from parc.errors import ParcError
from parc.storage.checksums import delete_with_checksum, is_damaged
from parc.workflow import paths
from parc.workflow.planning.planner import Planner
from parc.workflow.settings.base import Settings
from parc.workflow.snakemake_internals import STATE
from parc.workflow.stamps import Stamp, read_stamp, write_stamp

MANIFEST_VARIABLE = "PARC_MANIFEST"  # names a file that lists the stamps of one run


@dataclass(frozen=True)
class StampFile:
    path: Path
    stamp: Stamp[Any]


class PlannedStamps:
    def __init__(self, planner: Planner, discard: Callable[[Path], None] = delete_with_checksum) -> None:
        """`discard` is given each input that is damaged."""
        self.planner = planner
        self._discard = discard
        self.jobs: list[Settings] = []
        self._checked_inputs: set[str] = set()
        self._manifest = STATE / f"parc-{uuid.uuid4().hex}.manifest"
        os.environ[MANIFEST_VARIABLE] = str(self._manifest)
        atexit.register(self._manifest.absolute().unlink, missing_ok=True)

    def get(self, rule: str, wildcards: dict[str, str]) -> StampFile:
        if Path(paths.RESULTS).exists() and not os.access(paths.RESULTS, os.W_OK):
            raise PermissionError(None, "this folder cannot be written. Allow that, or run elsewhere.", paths.RESULTS)
        settings = getattr(self.planner, rule)(**wildcards)
        stamp = self._stamp(rule, settings)
        path = write_stamp(stamp, _folder(rule, wildcards))
        self.jobs.append(settings)
        self._discard_damaged([path for inputs in stamp.inputs.values() for path in inputs])
        STATE.mkdir(exist_ok=True)
        with self._manifest.open("a", encoding="utf-8") as manifest:
            print(path, file=manifest)
        return StampFile(path, stamp)

    def _stamp(self, rule: str, settings: Settings) -> Stamp[Settings]:
        project = self.planner.project
        folders = {name: folder for name in settings.models if (folder := project.folder_made_for(name))}
        return Stamp(
            rule=rule,
            stage=settings.stage,
            settings=settings,
            inputs=settings.inputs() | {"trained_models": list(folders.values())},
            runtime=project.runtime(settings.models) if settings.runs_model else None,
            files={path: project.versions.of_file(path) for path in settings.files},
            models={name: project.versions.of_model(name) for name in settings.models if name not in folders},
            code=project.versions.of_stage(settings.stage),
        )

    def _discard_damaged(self, inputs: list[str]) -> None:
        for path in set(inputs) - self._checked_inputs:
            if is_damaged(Path(path), thorough=False):
                print(f"notice: {path} is damaged, and will be rebuilt when it is needed.", file=sys.stderr)
                self._discard(Path(path))
        self._checked_inputs.update(inputs)


class ListedStamps:
    """The config and the user's files may have changed since the run was planned, so a node plans nothing."""

    def get(self, rule: str, wildcards: dict[str, str]) -> StampFile:
        listed = Path(os.environ[MANIFEST_VARIABLE]).read_text("utf-8").splitlines()
        folder = _folder(rule, wildcards)
        for path in map(Path, listed):
            if path.parent == folder:
                return StampFile(path, read_stamp(path, dict))
        raise ParcError(f"The run that submitted this job did not plan {folder}. Start it again.")


def _folder(rule: str, wildcards: dict[str, str]) -> Path:
    """The wildcards are in the order in which the planner takes them."""
    names = [name for name in inspect.signature(getattr(Planner, rule)).parameters if name != "self"]
    return Path(paths.STAMPS, rule, *(wildcards[name] for name in names))
