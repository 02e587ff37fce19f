"""From an experiment's cells to the jobs that compute them."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from parc.config.load import grids_of
from parc.config.schema import Config
from parc.datasets import languages
from parc.errors import ParcError
from parc.methods.table import METHODS, Cell
from parc.storage.files import digest_files
from parc.storage.places import PACKAGE, RESOURCES
from parc.workflow.checks import Checks
from parc.workflow.grid import cells_of, languages_of, sources_of
from parc.workflow.jobs import Job, distinct, identity, log_of
from parc.workflow.learning import Learning
from parc.workflow.rankings import Rankings
from parc.workflow.sets import Shard, TaskSets
from parc.workflow.studies import study_of


class Plan:
    def __init__(self, config: Config, name: str, sets_of: Callable[[str], TaskSets]) -> None:
        self.config, self.name, self.sets_of = config, name, sets_of
        self.grids, self.checks = grids_of(config, name), Checks(config)
        self.notices: dict[str, None] = {}
        self.samples: dict[Cell, int | None] = {}  # a cell that two grids share is computed as the first asks
        self.pairs: dict[tuple[str, str], None] = {}
        self.studies: dict[tuple[str, str], dict[str, Any]] = {}
        for grid in self.grids:
            sample = min(filter(None, (grid.sample, config.sample)), default=None)
            for sets in map(sets_of, grid.tasks):
                for cell in cells_of(grid, sets, self.notices):
                    self.samples.setdefault(cell, sample)
                targets, sources = languages_of(grid, sets), sources_of(grid, sets)
                if grid.validation:
                    self.checks.add(sets, "test", targets)
                    self.checks.add(sets, "pool", [source for source in sources if sets.has_pool(source)])
                if grid.similarity:
                    self.pairs |= {(source, target): None for source in sources for target in targets}
                for model in grid.models if grid.encoders else ():
                    study = study_of(grid, sets, sample) | {"model": model}
                    self.studies.setdefault((sets.name, model), study)["languages"].update(study["languages"])
        if not (self.samples or self.checks.jobs or self.pairs or self.studies):
            raise ParcError(f"the experiment {name!r} has no cells. Give it `methods` and `languages`.")
        self.rankings, self.learning = Rankings(sets_of, self.samples), Learning(sets_of, self.checks, self.samples)
        self.tables = {self._table(shards): list(shards) for shards in self._groups()}
        self.results = self._results()

    def cell(self, task: str, language: str, pattern: str, k: int) -> Job:
        """One cell's predictions: the methods with that pattern and k, and those that have only one of the two."""

        def belongs(cell: Cell) -> bool:
            at = cell.pattern in (pattern, None) and cell.k in (k, None) and bool(cell.pattern or cell.k)
            return at and (cell.task, cell.language) == (task, language)

        tables = [job for job, cells in self.tables.items() if any(map(belongs, cells))]
        present = [cell for cell in self.samples if (cell.task, cell.language) == (task, language)]
        patterns, ks = {cell.pattern for cell in present} - {None}, {cell.k for cell in present} - {None}
        if not tables or patterns and pattern not in patterns or ks and k not in ks:
            raise ParcError(
                f"the experiment {self.name!r} has no cell {task}/{language}/{pattern}/k{k}. "
                "Add its task, language, pattern and k to the grid."
            )
        name = f"{self.name}/cells/{task}/{language}/{pattern}/k{k}"
        return Job.named("predict", name, {"tables": tables, "pattern": pattern, "k": k})

    def _groups(self) -> list[dict[Cell, Shard]]:
        """The cells of each job, with the rows that it predicts for them."""
        groups: dict[tuple[Any, ...], dict[Cell, Shard]] = defaultdict(dict)
        for cell, sample in self.samples.items():
            stage, shards = METHODS[cell.method].stage, self.sets_of(cell.task).shards("test", cell.language, sample)
            tuning = self.learning.fit(cell) if cell.weights == "finetuned" else None
            prompt = (cell.pattern, cell.model, cell.layout, tuning) if stage == "score" else ()
            for shard in shards:
                together = stage == "fit" and len(shards) == 1
                groups[stage, cell.task, sample, *prompt, None if together else shard][cell] = shard
        return list(groups.values())

    def _table(self, shards: Mapping[Cell, Shard]) -> Job:
        first, shard = next(iter(shards.items()))
        stage, sample, sets = METHODS[first.method].stage, self.samples[first], self.sets_of(first.task)
        tested = dict.fromkeys(cell.language for cell in shards)
        gates = [gate for language in tested for gate in self.checks.gates(sets, "test", language, sample)]
        if stage == "fit":
            return self.learning.label(shards, gates)
        runs: dict[Cell, dict[str, Any]] = {}
        for cell in sorted(shards, key=lambda cell: (str(cell._replace(k=None)), cell.k)):
            if (series := cell._replace(k=None)) not in runs:
                runs[series] = {"cell": series._asdict(), "ks": []}
                if cell.source:
                    runs[series]["pool"] = sets.get("pool", cell.source).job
                    gates += self.checks.gates(sets, "pool", cell.source)
                if cell.retriever:
                    runs[series]["neighbours"] = self.rankings.retrieve(cell, shard)
            runs[series]["ks"].append(cell.k or 0)
        settings: dict[str, Any] = {"queries": shard.settings, "classes": sets.classes}
        settings |= {"runs": list(runs.values()), "gates": distinct(gates)}
        if stage == "count":
            return Job.shared(stage, [first.task, first.language], settings)
        assert first.model
        # The name is only the cache's shelf for these queries' prompts, which keeps what a job reads of it small.
        prompt = sets.prompt(first) | {"queries": f"{languages.canonical_code(first.language)} {shard.number}"}
        if first.weights == "finetuned":
            prompt["model"] = self.learning.fit(first)
        folders = [first.task, first.language, first.pattern, first.model]
        settings |= {"prompt": prompt, "runtime": sets.runtime}
        return Job.shared(stage, folders, settings, models=[identity(first.model)])

    def _results(self) -> dict[str, Job]:
        tested = dict.fromkeys((cell.task, cell.language) for cell in self.samples)
        aggregated = {
            "tables": list(self.tables),
            "cells": [list(cell) for cell in self.samples],
            "id_spaces": [[task, language, self.sets_of(task).id_space("test", language)] for task, language in tested],
        }
        results = {"aggregate": Job.named("aggregate", self.name, aggregated)}
        if self.checks.jobs:
            results["validation"] = Job.named("validation", self.name, {"checks": list(self.checks.jobs.values())})
        if self.pairs:
            for language in {language for pair in self.pairs for language in pair}:
                if not languages.find(language):
                    raise ParcError(f"similarity: {language!r} is not in the language table. Use its ISO 639 code.")
            table = digest_files([languages.TABLE])
            results["similarity"] = Job.named("similarity", self.name, {"pairs": list(self.pairs)}, table=table)
        if studies := list(self.studies.values()):
            read = {"studies": studies, "runtime": self.sets_of(studies[0]["task"]).runtime}
            models = [identity(study["model"]) for study in studies]
            results["encoders"] = Job.named("encoders", self.name, read, models=models)
        seen: set[str] = set()
        before = [job for result in results.values() for job in result.with_all_before(seen)]
        translator = self.config.translator
        tasks = dict.fromkeys(task for grid in self.grids for task in grid.tasks)
        settings = {
            **results,
            "name": self.name,
            "notices": list(self.notices),
            "rankings": [
                {"cell": ranking._asdict(), "neighbours": job, "pool": job.settings["pool"]}
                for (ranking, _), job in self.rankings.jobs.items()
            ],
            "logs": [log_of(job.stage, job.name) for job in before],
            "models": sorted({model for job in before for model in job.versions.get("models", [])}),
            "config": {
                "precision": self.config.precision,
                "sample": self.config.sample,
                "translator": translator and (translator.service or translator.model),
                "grids": [grid.model_dump(exclude_defaults=True) for grid in self.grids],
                "tasks": {task: self.config.tasks[task].model_dump(exclude_defaults=True) for task in tasks},
            },
        }
        assets = digest_files(
            [*sorted(RESOURCES.glob("published*")), languages.TABLE, *sorted(PACKAGE.glob("report/assets/*"))]
        )
        return results | {"report": Job.named("report", self.name, settings, assets=assets)}
