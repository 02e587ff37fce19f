"""An experiment's tables of predictions. Cells that can share a loaded model, or need none, share a job."""

from collections import defaultdict
from dataclasses import dataclass, replace

from parc.errors import ParcError
from parc.methods.registry import method_files
from parc.workflow import paths
from parc.workflow.planning.experiment import Cell, Experiment
from parc.workflow.planning.fits import Fits
from parc.workflow.planning.names import Label, Names
from parc.workflow.planning.project import method_folders
from parc.workflow.planning.rankings import Rankings, ranking_of
from parc.workflow.planning.shards import shard_numbers, shard_of
from parc.workflow.settings.base import distinct
from parc.workflow.settings.predictions import ExtractCell, Predict, QuerySet, Sweep, Teach

COUNTS = "counts"  # of the methods that run no model
SCORES = "scores"  # of those that prompt
PREDICTIONS = "predictions"  # of the rest
MOST_SCORE_JOBS = 40  # past that, languages share a job
MOST_SHARED_SHARDS = 2  # as long as they have no more rows than so many shards


@dataclass(frozen=True)
class Table:
    folder: str
    plain: str
    axes: tuple[tuple[str, object], ...]


class Predictions:
    def __init__(self, experiment: Experiment, fits: Fits, rankings: Rankings) -> None:
        self.experiment = experiment
        self.project = experiment.project
        self.fits = fits
        self.rankings = rankings
        apart: dict[Table, list[Cell]] = defaultdict(list)
        for cell in experiment.cells:
            apart[self._table_of(cell)].append(cell)
        self.tables = self._with_shared_scores(apart) if self._has_too_many_starts(apart) else apart
        self.askable = apart | self.tables  # one language's scores are always a target
        self.names = {folder: self._names_in(folder) for folder in (COUNTS, SCORES, PREDICTIONS)}
        taught = {cell: _student_label(cell) for cell in experiment.cells if cell.series.has_student}
        self.students = Names(taught, f"the experiment {experiment.name!r} has no student")

    def paths_of(self, table: Table) -> list[str]:
        cell = self.tables[table][0]
        name = self.names[table.folder].of(table)
        shards = shard_numbers(self.project.sets(cell.series.task), cell.test)
        return [paths.table(table.folder, self.experiment.name, name + paths.variant({"shard": n})) for n in shards]

    def all_paths(self) -> list[str]:
        return [path for table in self.tables for path in self.paths_of(table)]

    def predict(self, folder: str, name: str) -> Predict:
        name, shard = paths.split_shard(name)
        cells = sorted(self.askable[self.names[folder].find(name)], key=_order)
        return self._settings(Predict, cells, self._sweeps(cells, shard))

    def teach(self, name: str) -> Teach:
        cell = self.students.find(name)
        (sweep,) = self._sweeps([cell], shard=None)
        (queries,) = sweep.queries
        return self._settings(Teach, [cell], [replace(sweep, queries=[replace(queries, student=None)])])

    def _settings[S: Predict](self, kind: type[S], cells: list[Cell], sweeps: list[Sweep]) -> S:
        task = cells[0].series.task
        gates = [gate for cell in cells for gate in self.experiment.gates(task, "test", cell.language)]
        gates += [gate for cell in cells for gate in self.experiment.gates(task, "pool", cell.series.source or "")]
        target_data = {cell.language: cell.target_data for cell in cells if cell.target_data}
        gates += [gate for language in target_data for gate in self.experiment.gates(task, "pool", language)]
        dictionaries = [cell.target_data.dictionary for cell in cells if cell.target_data]
        methods = dict.fromkeys(cell.series.method.name for cell in cells)
        sources = distinct(file for method in methods for file in method_files(method))
        return kind(
            task=self.project.sets(task).settings,
            descriptions=self.project.sets(task).descriptions if target_data else {},
            sweeps=sweeps,
            method_folders=[str(folder) for folder in method_folders(self.project.folder)] if sources else [],
            gates=distinct(gates),
            files=distinct([*sources, *(file.path for file in dictionaries if file)]),
            models=distinct(model for cell in cells for model in _models_run_by(cell)),
        )

    def extract_cell(self, task: str, language: str, pattern: str, k: int) -> ExtractCell:
        """The methods with that pattern and k, and those that have only one of the two."""

        def is_here(cell: Cell) -> bool:
            return cell.series.task == task and cell.language == language

        def belongs(cell: Cell) -> bool:
            its = cell.series.pattern, cell.series.axes.get("k")
            return is_here(cell) and its in ((pattern, k), (pattern, None), (None, k))

        here = [cell.series for cell in self.experiment.cells if is_here(cell)]
        patterns = {series.pattern for series in here if series.pattern}
        ks = {series.axes["k"] for series in here if "k" in series.axes}
        tables = [table for table, cells in self.tables.items() if any(map(belongs, cells))]
        if not tables or (patterns and pattern not in patterns) or (ks and k not in ks):
            raise ParcError(
                f"the experiment {self.experiment.name!r} has no cell {task}/{language}/{pattern}/k{k}. "
                "Add its task, language, pattern and k to the grid."
            )
        files = [path for table in tables for path in self.paths_of(table)]
        return ExtractCell(tables=files, language=language, pattern=pattern, k=k)

    def _table_of(self, cell: Cell) -> Table:
        series = cell.series
        axes: dict[str, object] = {"sample": cell.sample}
        if not _models_run_by(cell):
            return Table(COUNTS, f"{series.task}/{cell.language}", tuple(axes.items()))
        if series.needs.masked_lm and series.pattern:
            return self._scores_table(cell, cell.language)
        language = cell.language if self._is_sharded(cell) else paths.ALL_LANGUAGES
        return Table(PREDICTIONS, f"{series.task}/{language}", tuple(axes.items()))

    def _scores_table(self, cell: Cell, language: str) -> Table:
        series = cell.series
        assert series.needs.masked_lm
        model = self.project.model_names.of(series.needs.masked_lm)
        axes = self._prompt_axes(cell) | {"sample": cell.sample}
        return Table(SCORES, f"{series.task}/{language}/{series.pattern}/{model}", tuple(axes.items()))

    def _is_sharded(self, cell: Cell) -> bool:
        return cell.test.rows > self.project.config.shard_size

    def _has_too_many_starts(self, tables: dict[Table, list[Cell]]) -> bool:
        """A GPU scores a language in less time than a job takes to start."""
        config = self.project.config
        may_have_gpu = config.request_gpus and config.device != "cpu"
        return may_have_gpu and sum(table.folder == SCORES for table in tables) > MOST_SCORE_JOBS

    def _with_shared_scores(self, apart: dict[Table, list[Cell]]) -> dict[Table, list[Cell]]:
        """All languages' scores for a pattern in one table, unless that would be too large a job."""
        languages_of: dict[Table, list[Table]] = defaultdict(list)
        for table, cells in apart.items():
            if table.folder == SCORES and not self._is_sharded(cells[0]):
                languages_of[self._scores_table(cells[0], paths.ALL_LANGUAGES)].append(table)
        tables = dict(apart)
        for shared, parts in languages_of.items():
            rows = sum(apart[part][0].test.rows for part in parts)
            if len(parts) > 1 and rows <= MOST_SHARED_SHARDS * self.project.config.shard_size:
                tables[shared] = [cell for part in parts for cell in tables.pop(part)]
        return tables

    def _prompt_axes(self, cell: Cell) -> dict[str, object]:
        """Those that make another prompt or another model."""
        series = cell.series
        names = ["layout", "weights"]
        if step := series.needs.starts_from:
            names += ["source", *(axis for axis in step.params.axes() if axis not in ("model", "pattern"))]
        return {axis: value for axis, value in series.off_default.items() if axis in names}

    def _names_in(self, folder: str) -> Names[Table]:
        labels = {table: Label(table.plain, dict(table.axes)) for table in self.askable if table.folder == folder}
        return Names(labels, f"the experiment {self.experiment.name!r} has no {folder} for")

    def _sweeps(self, cells: list[Cell], shard: int | None) -> list[Sweep]:
        by_language: dict[tuple[str, str | None, str], list[Cell]] = defaultdict(list)
        for cell in cells:
            by_language[cell.series.sweep_key, self.fits.name_for(cell), cell.language].append(cell)
        sweeps: dict[tuple[object, ...], Sweep] = {}
        for (_, fit, _), its_cells in by_language.items():
            key = fit, *(cell.series.key for cell in its_cells)
            if key not in sweeps:
                sweeps[key] = self._sweep(its_cells, fit)
            sweeps[key].queries.append(self._queries(its_cells[0], shard))
        return list(sweeps.values())

    def _sweep(self, cells: list[Cell], fit: str | None) -> Sweep:
        first = cells[0].series
        return Sweep(
            method=first.method.name,
            params=[cell.series.params.model_dump(mode="json") for cell in cells],
            axes=[cell.series.axes for cell in cells],
            pool=self.project.sets(first.task).get("pool", first.source).path if first.source else None,
            fit=paths.fit(self.experiment.name, fit) if fit else None,
            fitted_pool=paths.fitted_pool(self.experiment.name, fit) if fit and first.method.learns else None,
            queries=[],
        )

    def _queries(self, cell: Cell, shard: int | None) -> QuerySet:
        sets = self.project.sets(cell.series.task)
        ranking = ranking_of(cell)
        return QuerySet(
            language=cell.language,
            rows=shard_of(sets, cell.test, shard),
            id_space=sets.origins.id_space("test", cell.language),
            neighbours=self.rankings.path(ranking, shard) if ranking else None,
            target_data=cell.target_data,
            student=self._student_of(cell),
        )

    def _student_of(self, cell: Cell) -> str | None:
        if not cell.series.has_student:
            return None
        return paths.student(self.experiment.name, self.students.of(cell))


def _student_label(cell: Cell) -> Label:
    series = cell.series
    plain = f"{series.task}/{cell.language}/{series.method_in_paths}"
    return Label(plain, series.off_default | {"sample": cell.sample})


def _models_run_by(cell: Cell) -> list[str]:
    """Where there is a neighbour table, another job has run the retriever."""
    needs = cell.series.needs
    if cell.series.method.learns:
        return needs.models
    return distinct([needs.masked_lm, *needs.classifiers, needs.finetuned, *needs.encoders])


def _order(cell: Cell) -> tuple[bool, str, str, int]:
    """Whatever the grid's order, so that changing it reruns nothing."""
    series = cell.series
    return series.method.runs_after is not None, series.sweep_key, cell.language, series.axes.get("k", 0)
