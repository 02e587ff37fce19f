"""What the Snakefile imports. It loads no torch, and plans an experiment only when a target asks for it."""

import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from parc.config.load import load_config
from parc.data.files import read_json
from parc.errors import ParcError, reported
from parc.models.hardware import has_gpu_driver
from parc.workflow.jobs import Job, file_of, log_of, output_of, written_inputs
from parc.workflow.plan import Plan
from parc.workflow.sets import TaskSets

ONE_AN_EXPERIMENT = ("aggregate", "validation", "similarity", "report")


class Experiments:
    """Every rule has the one wildcard `name`, and takes its paths from here."""

    def __init__(
        self,
        given: Mapping[str, Any],
        files: Sequence[Path],
        planning: bool = True,
        before_writing: Callable[[], None] = lambda: None,
    ) -> None:
        """`files` are the config files, the user's last. A cluster's worker is not `planning`: it reads job files."""
        self.source = files[-1].name if files else "the config"
        self.planning, self.before_writing = planning, before_writing
        with reported():
            self.config = load_config(given, self.source)
        beside = files[-1].resolve().parent if files else Path.cwd()
        translations = (
            Path(self.config.translations).expanduser() if self.config.translations else beside / "translations"
        )
        self.sets_of = cache(lambda task: TaskSets(self.config, task, translations))
        self.plans: dict[str, Plan] = {}
        self.jobs: dict[str, Job] = {}
        self._written: set[str] = set()

    def reports(self, _wildcards: Any = None) -> list[str]:
        return [self.plan(name).results["report"].output for name in self.config.run]

    def plan(self, name: str) -> Plan:
        if name not in self.plans:
            with self._explained():
                self.plans[name] = Plan(self.config, name, self.sets_of)
            for notice in self.plans[name].notices:
                print(f"notice: {notice}", file=sys.stderr)
        return self.plans[name]

    def inputs(self, stage: str) -> Callable[[Any], list[str]]:
        """The input function of a stage's rule: the job file, then the outputs of the jobs before it."""

        def inputs(wildcards: Any) -> list[str]:
            name = wildcards.name
            if self.planning and (stage in ONE_AN_EXPERIMENT or stage == "predict"):
                self._write(self._target(stage, name))
            if job := self.jobs.get(output_of(stage, name)):
                return [file_of(stage, name), *(need.output for need in job.needs)]
            planned = Path(file_of(stage, name)).exists()
            return [file_of(stage, name), *(written_inputs(stage, name) if planned else [])]

        return inputs

    @staticmethod
    def output(stage: str) -> str:
        return output_of(stage, "{name}")

    @staticmethod
    def log(stage: str) -> str:
        return log_of(stage, "{name}")

    @staticmethod
    def gpus(stage: str) -> Callable[[Any], int]:
        """For the stages that run a model only under some settings."""

        def gpus(wildcards: Any) -> int:
            settings = read_json(Path(file_of(stage, wildcards.name)))["settings"]
            return int(bool(settings.get("retriever") or settings.get("translator", {}).get("model")))

        return gpus

    @staticmethod
    def model_threads(cores: int | None, gpus: int) -> int:
        """An equal share of the cores. A job that feeds a real GPU needs only a few."""
        share = max(1, (cores or 1) // max(1, gpus))
        return min(share, 4) if has_gpu_driver() else share

    def check_models(self) -> None:
        """Before the first job, refuse a model with no masked-LM head, and label words that it cannot tell apart."""
        from parc.models.engine import Engine
        from parc.models.families import require_head
        from parc.prompts.builder import PromptBuilder

        engine, checked = Engine(None, "fp32"), set()
        for job in self.jobs.values():
            if job.stage == "score" and str(prompt := job.settings["prompt"]) not in checked:
                checked.add(str(prompt))
                cell = job.settings["runs"][0]["cell"]
                with self._explained(f"tasks.{cell['task']}, pattern {cell['pattern']}: "):
                    require_head(engine.model(prompt["model"]))
                    PromptBuilder(
                        engine.tokenizer(prompt["model"]), prompt["template"], prompt["words"], prompt["layout"]
                    )

    def _target(self, stage: str, name: str) -> Job:
        experiment, *cell = name.split("/")
        plan = self.plan(experiment)
        with self._explained():
            if stage == "predict":
                _, task, language, pattern, k = cell
                return plan.cell(task, language, pattern, int(k[1:]))
            if stage not in plan.results:
                raise ParcError(f"the experiment {name!r} does not ask for {stage}. Add `{stage}: true` to its grid.")
            return plan.results[stage]

    def _write(self, target: Job) -> None:
        self.before_writing()
        with reported():
            for job in target.with_all_before(self._written):
                job.write()
                self.jobs[job.output] = job

    @contextmanager
    def _explained(self, place: str = "") -> Iterator[None]:
        with reported():
            try:
                yield
            except ParcError as error:
                raise ParcError(f"{self.source}: {place}{error}") from None
