"""From an experiment's cells to the jobs that compute them."""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any

from parc.config.load import grids_of
from parc.config.schema import Config
from parc.data import languages
from parc.data.files import digest_files
from parc.data.places import PACKAGE, RESOURCES, STATISTICS
from parc.errors import ParcError
from parc.methods.table import JOINED, METHODS, Cell
from parc.models.hub import resolve
from parc.workflow.grid import cells_of, encoder_of, languages_of, sources_of
from parc.workflow.jobs import RESULTS, Job, log_of
from parc.workflow.sets import ENGLISH, TaskSets


@cache
def identity(model: str) -> str:
    return resolve(model).identity


def _distinct(jobs: list[Job]) -> list[Job]:
    return list({job.output: job for job in jobs}.values())


class Plan:
    def __init__(self, config: Config, name: str, sets_of: Callable[[str], TaskSets]) -> None:
        self.config, self.name, self.sets_of = config, name, sets_of
        self.grids = grids_of(config, name)
        self.runtime = {"precision": config.precision, "cache": f"{RESULTS}/cache" if config.cache else None}
        self.notices: dict[str, None] = {}
        self.samples: dict[Cell, int | None] = {}  # a cell that two grids share is computed as the first asks
        self.checks: dict[tuple[str, str, str], Job] = {}
        self.pairs: dict[tuple[str, str], None] = {}
        for grid in self.grids:
            sample = min(filter(None, (grid.sample, config.sample)), default=None)
            for sets in map(sets_of, grid.tasks):
                for cell in cells_of(grid, sets, self.notices):
                    self.samples.setdefault(cell, sample)
                targets, sources = languages_of(grid, sets), sources_of(grid, sets)
                if grid.validation:
                    self._check(sets, "test", targets)
                    self._check(sets, "pool", [source for source in sources if sets.has_pool(source)])
                if grid.similarity:
                    self.pairs |= {(source, target): None for source in sources for target in targets}
        if not (self.samples or self.checks or self.pairs):
            raise ParcError(f"the experiment {name!r} has no cells. Give it `methods` and `languages`.")

        self._depths: dict[Cell, int] = defaultdict(int)
        groups: dict[tuple[Any, ...], list[Cell]] = defaultdict(list)
        for cell, sample in self.samples.items():
            if cell.k and cell.retriever:
                self._depths[self._ranking(cell)] = max(self._depths[self._ranking(cell)], cell.k)
            stage = METHODS[cell.method].stage
            prompt = (cell.pattern, cell.model, cell.layout) if stage == "score" else ()
            groups[stage, cell.task, None if stage == "fit" else cell.language, sample, *prompt].append(cell)
        self._shards: dict[tuple[str, str], list[Job]] = {}
        self._neighbours: dict[tuple[Cell, int | None], Job] = {}
        self.tables = {
            self._fit(cells) if stage == "fit" else self._table(stage, cells): cells
            for (stage, *_), cells in groups.items()
        }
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

    def _check(self, sets: TaskSets, split: str, names: list[str]) -> None:
        for language in names:
            if languages.canonical_code(language) != ENGLISH:
                self.checks[sets.name, split, language] = sets.validation(split, language, None, self.runtime)

    def _gates(self, sets: TaskSets, split: str, language: str, sample: int | None = None) -> list[Job]:
        """What a translated set has to pass. One that we translate is checked even if nobody asked."""
        key, limits = (sets.name, split, languages.base(language)), self.config.thresholds.model_dump(exclude_none=True)
        rows = sets.get(split, language, sample)
        if key not in self.checks and (rows.by_us or limits and rows.translated):
            self.checks[key] = sets.validation(split, key[2], sample, self.runtime)
        if key not in self.checks or not limits:
            return []
        return [Job.shared("gate", [sets.name, f"{split}-{language}"], {"check": self.checks[key], "limits": limits})]

    @staticmethod
    def _ranking(cell: Cell) -> Cell:
        return Cell(cell.task, cell.language, "", retriever=encoder_of(cell), source=cell.source)

    def _embed(self, task: str, split: str, language: str, sample: int | None, encoder: str) -> list[Job]:
        rows, size = self.sets_of(task).get(split, language, sample), self.config.shard_size
        if (rows.job.output, encoder) not in self._shards:
            count = math.ceil(rows.rows / size)
            self._shards[rows.job.output, encoder] = [
                Job.shared(
                    "embed",
                    [task, f"{split}-{language}", encoder, shard],
                    {"rows": rows.job, "model": encoder, "runtime": self.runtime}
                    | {"start": shard * size, "length": size if shard + 1 < count else None},
                    models=[identity(encoder)],
                )
                for shard in range(count)
            ]
        return self._shards[rows.job.output, encoder]

    def _retrieve(self, cell: Cell) -> Job:
        ranking, sample, sets = self._ranking(cell), self.samples[cell], self.sets_of(cell.task)
        assert ranking.source and ranking.retriever
        if (ranking, sample) not in self._neighbours:
            settings = {
                "queries": sets.get("test", cell.language, sample).job,
                "pool": sets.get("pool", ranking.source).job,
                "query_shards": self._embed(cell.task, "test", cell.language, sample, ranking.retriever),
                "pool_shards": self._embed(cell.task, "pool", ranking.source, None, ranking.retriever),
                "k": self._depths[ranking],
            }
            folders = [cell.task, cell.language, ranking.source, ranking.retriever]
            self._neighbours[ranking, sample] = Job.shared("retrieve", folders, settings)
        return self._neighbours[ranking, sample]

    def _table(self, stage: str, cells: list[Cell]) -> Job:
        """The job for cells that share a test set, and for prompts a pattern, model and layout too."""
        first, sample, sets = cells[0], self.samples[cells[0]], self.sets_of(cells[0].task)
        runs: dict[Cell, dict[str, Any]] = {}
        gates = self._gates(sets, "test", first.language, sample)
        for cell in sorted(cells, key=lambda cell: (str(cell._replace(k=None)), cell.k)):
            if (series := cell._replace(k=None)) not in runs:
                runs[series] = {"cell": series._asdict(), "ks": []}
                if cell.source:
                    runs[series]["pool"] = sets.get("pool", cell.source).job
                    gates += self._gates(sets, "pool", cell.source)
                if cell.retriever:
                    runs[series]["neighbours"] = self._retrieve(cell)
            runs[series]["ks"].append(cell.k or 0)
        settings: dict[str, Any] = {"queries": sets.get("test", first.language, sample).job, "classes": sets.classes}
        settings |= {"runs": list(runs.values()), "gates": _distinct(gates)}
        if stage == "count":
            return Job.shared(stage, [first.task, first.language], settings)
        assert first.pattern and first.model
        prompt = {"model": first.model, "layout": first.layout, "template": sets.patterns[first.pattern].template}
        settings |= {"prompt": prompt | {"words": sets.words(first.pattern)}, "runtime": self.runtime}
        folders = [first.task, first.language, first.pattern, first.model]
        return Job.shared(stage, folders, settings, models=[identity(first.model)])

    def _fit(self, cells: list[Cell]) -> Job:
        """The job that learns from a task's pools once, and predicts every language."""
        task, sample, sets = cells[0].task, self.samples[cells[0]], self.sets_of(cells[0].task)
        runs: dict[Cell, dict[str, Any]] = {}
        gates, encoders = [], set[str]()
        # auto goes first, because its pass through LaBSE also gives probe its embeddings.
        for cell in sorted(cells, key=lambda cell: (cell.method, str(cell))):
            encoder = encoder_of(cell) if cell.retriever else None
            if (series := cell._replace(language="")) not in runs:
                runs[series] = {"cell": series._asdict(), "encoder": encoder, "tests": {}}
                encoders.update([encoder] if encoder else JOINED)
                if cell.source:
                    runs[series]["pool"] = sets.get("pool", cell.source).job
                    gates += self._gates(sets, "pool", cell.source)
            runs[series]["tests"][cell.language] = sets.get("test", cell.language, sample).job
            gates += self._gates(sets, "test", cell.language, sample)
        settings = {"runs": list(runs.values()), "classes": sets.classes, "descriptions": sets.descriptions}
        settings |= {"pair": sets.pair, "runtime": self.runtime, "gates": _distinct(gates)}
        models = sorted(map(identity, encoders))
        return Job.shared("fit", [task], settings, models=models, statistics=digest_files([STATISTICS]))

    def _results(self) -> dict[str, Job]:
        order = {"cells": [list(cell) for cell in self.samples]}
        results = {"aggregate": Job.named("aggregate", self.name, {"tables": list(self.tables)} | order)}
        if self.checks:
            results["validation"] = Job.named("validation", self.name, {"checks": list(self.checks.values())})
        if self.pairs:
            for language in {language for pair in self.pairs for language in pair}:
                if not languages.find(language):
                    raise ParcError(f"similarity: {language!r} is not in the language table. Use its ISO 639 code.")
            table = digest_files([languages.TABLE])
            results["similarity"] = Job.named("similarity", self.name, {"pairs": list(self.pairs)}, table=table)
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
                for (ranking, _), job in self._neighbours.items()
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
