"""What the Snakefile imports. It loads no torch, and plans an experiment only when a target asks for it."""

import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from parc.config.load import load_config
from parc.errors import ParcError, reported
from parc.models.driver import expects_gpu
from parc.storage.checksums import is_damaged
from parc.storage.files import read_json
from parc.storage.places import SHIPPED
from parc.workflow.jobs import RESULTS, Job, file_of, log_of, output_of, written_inputs
from parc.workflow.plan import Plan
from parc.workflow.sets import TaskSets

SNAKEFILE = str(SHIPPED / "Snakefile")  # for Snakemake's `module`
ONE_AN_EXPERIMENT = ("aggregate", "validation", "similarity", "encoders", "report")
FETCH = "models"  # the name of the one fetch job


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

    def inputs(self, stage: str) -> Callable[[Any], dict[str, Any]]:
        """The input function of a stage's rule: the job file, and the outputs of the jobs before it."""

        def inputs(wildcards: Any) -> dict[str, Any]:
            name = getattr(wildcards, "name", FETCH)
            if self.planning and stage in (*ONE_AN_EXPERIMENT, "predict", "fetch"):
                self._write(self._fetch() if stage == "fetch" else self._target(stage, name))
            file = file_of(stage, name)
            if job := self.jobs.get(output_of(stage, name)):
                return {"job": file, "before": [need.output for need in job.needs]}
            return {"job": file, "before": written_inputs(stage, name) if Path(file).exists() else []}

        return inputs

    def all_jobs(self) -> list[Job]:
        """Those of the experiments in `run`, each after all that it needs."""
        seen: set[str] = set()
        return [job for name in self.config.run for job in self.plan(name).results["report"].with_all_before(seen)]

    @staticmethod
    def output(stage: str) -> str:
        return output_of(stage, "{name}")

    @staticmethod
    def log(stage: str) -> str:
        return log_of(stage, FETCH if stage == "fetch" else "{name}")

    @staticmethod
    def runs_model(stage: str, wildcards: Any) -> bool:
        """For the stages that do so only under some settings."""
        settings = read_json(Path(file_of(stage, wildcards.name)))["settings"]
        return bool(settings.get("retriever") or settings.get("translator", {}).get("model"))

    def model_threads(self, cores: int | None, gpus: int) -> int:
        """An equal share of the cores. A job that feeds a real GPU needs only a few."""
        share = max(1, (cores or 1) // max(1, gpus))
        if share > 4 and self.config.device in ("auto", "cuda") and expects_gpu():
            return 4
        return share

    def check_models(self) -> None:
        """Before the first job, refuse a model with no masked-LM head, and label words that it cannot tell apart."""
        from parc.models.engine import Engine
        from parc.models.families import require_head
        from parc.prompts.builder import PromptBuilder

        engine, checked = Engine(None, "fp32"), set()
        for job in self.jobs.values():
            if job.stage == "score" and str(prompt := job.settings["prompt"] | {"queries": None}) not in checked:
                checked.add(str(prompt))
                cell = job.settings["runs"][0]["cell"]
                with self._explained(f"tasks.{cell['task']}, pattern {cell['pattern']}: "):
                    require_head(engine.model(cell["model"]))
                    PromptBuilder(
                        engine.tokenizer(cell["model"]), prompt["template"], prompt["words"], prompt["layout"]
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

    def _fetch(self) -> Job:
        """The job that comes after all that needs the network."""
        jobs, translator = self.all_jobs(), self.config.translator
        online = ["prepare", *["translate"] * bool(translator and translator.service)]
        # A hub model's identity has its name before an @. A folder's is a digest, and it is here already.
        models = {model.partition("+")[0] for job in jobs for model in job.versions.get("models", []) if "@" in model}
        if translator and translator.model and any(job.stage == "translate" for job in jobs):
            models.add(translator.model)
        settings = {"models": sorted(models), "data": [job for job in jobs if job.stage in online]}
        return Job.named("fetch", FETCH, settings)

    def _write(self, target: Job) -> None:
        self.before_writing()
        with reported():
            if Path(RESULTS).exists() and not os.access(RESULTS, os.W_OK):
                raise ParcError(f"{RESULTS}: this folder cannot be written. Allow that, or run in another folder.")
            for job in target.with_all_before(self._written):
                job.write()
                self.jobs[job.output] = job
                if job.sealed and is_damaged(Path(job.output), thorough=False):
                    print(f"notice: {job.output} is damaged, and will be rebuilt when it is needed.", file=sys.stderr)
                    Path(job.output).unlink()

    @contextmanager
    def _explained(self, place: str = "") -> Iterator[None]:
        with reported():
            try:
                yield
            except ParcError as error:
                raise ParcError(f"{self.source}: {place}{error}") from None
