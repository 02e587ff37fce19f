"""What the Snakefile and its rules call."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from parc.config.load import load_config
from parc.errors import ParcError, reported
from parc.methods.registry import find_methods_in
from parc.models.hardware import expects_gpu
from parc.report.files import PAGE, parts_beside
from parc.storage.checksums import delete_with_checksum
from parc.storage.places import SHIPPED
from parc.translation.settings import URL_VARIABLE
from parc.workflow import paths, snakemake_internals
from parc.workflow.planning.early_checks import check_bases, check_methods
from parc.workflow.planning.planner import Planner
from parc.workflow.planning.project import Project, method_folders
from parc.workflow.stamping import ListedStamps, PlannedStamps, StampFile

# As paths, which Snakemake does not track, so that moving or reinstalling PARC reruns nothing.
PYTHON = Path(sys.executable)
RUN_STAGE = SHIPPED / "scripts" / "run_stage.py"
THREADS_TO_FEED_A_GPU = 4

Wildcards = Any


def load_project(given: Mapping[str, Any], files: Sequence[Path]) -> Project:
    """`files` are the user's config files."""
    folder = files[-1].resolve().parent if files else Path.cwd()
    find_methods_in(*method_folders(folder))
    config = load_config(given, _name_in_messages(files))
    if config.translator and config.translator.url:
        os.environ[URL_VARIABLE] = config.translator.url
    else:
        os.environ.pop(URL_VARIABLE, None)
    return Project(config, folder)


def model_threads(cores: int, gpus: int, device: str) -> int:
    """An equal share of the cores."""
    share = max(1, cores // max(1, gpus))
    if share > THREADS_TO_FEED_A_GPU and device in ("auto", "cuda") and expects_gpu():
        return THREADS_TO_FEED_A_GPU
    return share


def _name_in_messages(config_files: Sequence[Path]) -> str:
    return config_files[-1].name if config_files else "the config"


def _delete_report_parts(outputs: list[str], dry_run: bool) -> None:
    pages = [Path(output) for output in outputs if Path(output).match(paths.result("*", PAGE))]
    for page in pages:
        for part in parts_beside(page):
            if dry_run:
                print(f"Would delete {part}", file=sys.stderr)
            else:
                print(f"Deleting {part}", file=sys.stderr)
                part.unlink()


class Jobs:
    """Each method that takes a rule's name returns a function of that rule's wildcards."""

    def __init__(self, workflow: Any, given: Mapping[str, Any], files: Sequence[Path]) -> None:
        self._workflow = workflow
        self._source = _name_in_messages(files)
        with reported():
            project = load_project(given, files)
        self._planner = Planner(project)
        self._stamps: PlannedStamps | ListedStamps = ListedStamps()
        if snakemake_internals.is_main_process(workflow):
            snakemake_internals.clear_dead_locks()
            snakemake_internals.after_deleting_all_output(workflow, _delete_report_parts)
            self._stamps = PlannedStamps(self._planner, self._discard)
        self._known: dict[tuple[str, ...], StampFile] = {}
        self.gpus = int(project.config.request_gpus)
        self.model_threads = model_threads(*snakemake_internals.cores_and_gpus(workflow), project.config.device)

    def reports(self, _: Wildcards) -> list[str]:
        with self._explained():
            return self._planner.reports()

    def input(self, rule: str, name: str) -> Callable[[Wildcards], list[str]]:
        return lambda wildcards: self._stamp_file(rule, wildcards).stamp.inputs[name]

    def made_files(self, rule: str) -> Callable[[Wildcards], list[str]]:
        """The user's files that a rule of theirs makes. The stamp stands for the others, whatever their times say."""

        def made_files(wildcards: Wildcards) -> list[str]:
            files = self._stamp_file(rule, wildcards).stamp.files
            return [path for path in files if snakemake_internals.is_made_by_a_rule(self._workflow, path)]

        return made_files

    def stamp(self, rule: str) -> Callable[[Wildcards], str]:
        return lambda wildcards: str(self._stamp_file(rule, wildcards).path)

    def threads_if_model(self, rule: str) -> Callable[[Wildcards], int]:
        return lambda wildcards: self.model_threads if self._runs_model(rule, wildcards) else 1

    def gpus_if_model(self, rule: str) -> Callable[[Wildcards], int]:
        return lambda wildcards: self.gpus if self._runs_model(rule, wildcards) else 0

    def before_first(self) -> None:
        assert isinstance(self._stamps, PlannedStamps)
        with self._explained():
            check_bases(self._planner.project, self._stamps.jobs)
            check_methods(self._planner.project, self._stamps.jobs)
        snakemake_internals.drop_idle_rate_limit(self._workflow)

    def _discard(self, damaged: Path) -> None:
        """Only a real run deletes it. A dry run lists the same jobs all the same."""
        if snakemake_internals.is_dry_run(self._workflow):
            snakemake_internals.treat_as_missing(damaged)
        elif snakemake_internals.runs_jobs(self._workflow):
            delete_with_checksum(damaged)

    def _runs_model(self, rule: str, wildcards: Wildcards) -> bool:
        return self._stamp_file(rule, wildcards).stamp.runtime is not None

    def _stamp_file(self, rule: str, wildcards: Wildcards) -> StampFile:
        values = dict(sorted(wildcards.items()))
        key = rule, *values.values()
        if key not in self._known:
            snakemake_internals.forget_folder_listings(self._workflow)
            with self._explained():
                self._known[key] = self._stamps.get(rule, values)
        return self._known[key]

    @contextmanager
    def _explained(self) -> Iterator[None]:
        with reported():
            try:
                yield
            except ParcError as error:
                raise ParcError(f"{self._source}: {error}") from None
