"""What an experiment asks for: its cells, and the sets that it checks and studies."""

from collections import defaultdict
from dataclasses import dataclass

from parc.config.grid import Grid
from parc.config.load import grids_of
from parc.datasets import languages
from parc.datasets.languages import ENGLISH
from parc.errors import ParcError
from parc.methods.adaptation.params import AdaptationParams
from parc.methods.registry import declared_axes
from parc.params import ModelParams
from parc.tasks.settings import TaskSettings
from parc.workflow import paths
from parc.workflow.planning.project import Project
from parc.workflow.planning.series import Series, languages_of, series_of, sources_of
from parc.workflow.planning.sets import RowSet, TaskSets
from parc.workflow.planning.target_data import target_data_of
from parc.workflow.settings.predictions import TargetData

MOST_NAMED = 12  # languages in a notice
METHOD_FOR = {"pairs": "auto with `adapt: bitext`", "mix": "finetune-interpolated"}


@dataclass(frozen=True)
class Cell:
    series: Series
    language: str
    sample: int | None
    test: RowSet
    target_data: TargetData | None


@dataclass(frozen=True)
class Check:
    """A translated set to validate."""

    task: str
    split: str
    language: str
    sample: int | None = None  # only where we translate no more than a sample

    @property
    def variant(self) -> str:
        return paths.variant({"sample": self.sample})

    @property
    def name(self) -> str:
        return f"{self.split}-{self.language}{self.variant}"


@dataclass(frozen=True)
class Study:
    """An encoder to analyse on a task."""

    task: str
    model: str
    source: str | None
    samples: dict[str, int | None]  # by language


class Experiment:
    def __init__(self, project: Project, name: str) -> None:
        self.project = project
        self.name = name
        self.grids = grids_of(project.config, name)
        self.notices: list[str] = []
        self.language_pairs: list[tuple[str, str]] = []
        self._cells: dict[tuple[str, str], Cell] = {}
        self._checks: dict[tuple[str, str, str], Check] = {}
        self._studies: dict[tuple[str, str], Study] = {}
        for grid in self.grids:
            for task in grid.tasks:
                self._add(grid, project.sets(task))
            self._note_unused_help(grid)
        self.cells = list(self._cells.values())
        for cell in self.cells:
            self._check_sets_of(cell)
        self._note_missing_target_data()
        self.checks = list(self._checks.values())
        self.studies = list(self._studies.values())
        if not (self.cells or self.checks or self.language_pairs or self.studies):
            raise ParcError(f"the experiment {name!r} has no cells. Give it `methods` and `languages`.")

    @property
    def tasks(self) -> dict[str, TaskSettings]:
        """Those that have cells."""
        names = dict.fromkeys(cell.series.task for cell in self.cells)
        return {name: self.project.sets(name).settings for name in names}

    def gates(self, task: str, split: str, language: str) -> list[str]:
        """What shows that a set has met the config's thresholds, if it has to."""
        check = self._checks.get((task, split, languages.base(language)))
        if check is None or not self.project.config.thresholds.given:
            return []
        return [paths.passed(task, check.name)]

    def _add(self, grid: Grid, sets: TaskSets) -> None:
        sample = min(filter(None, [grid.sample, self.project.config.sample]), default=None)
        targets = languages_of(grid, sets)
        sources = sources_of(grid, sets)
        pools = list(filter(sets.origins.has_pool, sources))
        self._add_cells(grid, sets, sample)
        if grid.validation:
            for split, names in (("test", targets), ("pool", pools)):
                for language in names:
                    if languages.canonical_code(language) != ENGLISH:
                        self._checks[sets.name, split, language] = Check(sets.name, split, language)
        if grid.similarity:
            pairs = [(source, target) for source in sources for target in targets]
            self.language_pairs = list(dict.fromkeys([*self.language_pairs, *pairs]))
        if grid.encoders:
            for model in grid.values_of(ModelParams, "model"):
                first = Study(sets.name, model, next(iter(sources), None), {})
                self._studies.setdefault((sets.name, model), first).samples.update(dict.fromkeys(targets, sample))

    def _add_cells(self, grid: Grid, sets: TaskSets, sample: int | None) -> None:
        """A cell that two grids share is computed as the first asks."""
        scored = [name for language in languages_of(grid, sets) for name in _scored_as(grid, sets, language)]
        for method in grid.methods:
            its_series = list(series_of(grid, sets, method))
            if any(series.source for series in its_series):
                self._note_missing_pools(grid, sets)
            for language in scored:
                test = sets.get("test", language, sample)
                for series in its_series:
                    if (series.key, language) not in self._cells:
                        target_data = target_data_of(self.project, series, language)
                        self._cells[series.key, language] = Cell(series, language, sample, test, target_data)

    def _note_missing_pools(self, grid: Grid, sets: TaskSets) -> None:
        for source in sources_of(grid, sets):
            notice = f"The task {sets.name} has no {source} pool here, so the cells that need it are skipped."
            if not sets.origins.has_pool(source) and notice not in self.notices:
                self.notices.append(notice)

    def _note_unused_help(self, grid: Grid) -> None:
        """Help such as `adapt` and `shots`, which only a grid has axes for. Unsaid, it would seem to do no good."""
        for axis, params in declared_axes().items():
            is_default = grid.values_of(params, axis) == [params.grid_default(axis)]
            if axis in params.options() or is_default or self._has_axis(grid, axis):
                continue
            methods = ", ".join(grid.methods) or "none"
            remedy = METHOD_FOR.get(axis, "auto")
            self.notices.append(f"`{axis}` changes nothing for its grid's methods ({methods}). It is for {remedy}.")

    def _has_axis(self, grid: Grid, axis: str) -> bool:
        all_sets = map(self.project.sets, grid.tasks)
        return any(
            axis in one.axes for sets in all_sets for name in grid.methods for one in series_of(grid, sets, name)
        )

    def _note_missing_target_data(self) -> None:
        lacking: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
        for cell in self.cells:
            params = cell.series.params
            data = cell.target_data or TargetData()
            if isinstance(params, AdaptationParams):
                if params.uses_dictionary and not (data.dictionary or data.public_dictionary):
                    lacking[cell.series.task, "dictionary"][cell.language] = None
                if params.uses_bitext and not data.bitext:
                    lacking[cell.series.task, "bitext"][cell.language] = None
        for (task, what), names in lacking.items():
            which = ", ".join(names) if len(names) <= MOST_NAMED else f"{len(names)} of its languages"
            self.notices.append(f"The task {task} has no {what} for {which}, so `adapt` gives none there.")

    def _check_sets_of(self, cell: Cell) -> None:
        series = cell.series
        self._check(series.task, "test", cell.language, cell.sample)
        if series.source:
            self._check(series.task, "pool", series.source, None)
        if cell.target_data and cell.target_data.labelled:
            self._check(series.task, "pool", cell.language, None)
        if series.needs.silver != "none":
            for language in series.silver:
                self._check(series.task, "pool", language, None)

    def _check(self, task: str, split: str, language: str, sample: int | None) -> None:
        """A set that we translate is checked even if nobody asked."""
        rows = self.project.sets(task).get(split, language, sample)
        if rows.original or (rows.translated and self.project.config.thresholds.given):
            check = Check(task, split, languages.base(language), sample if rows.original else None)
            self._checks.setdefault((task, split, check.language), check)


def _scored_as(grid: Grid, sets: TaskSets, language: str) -> list[str]:
    """A validated language with references is scored twice, for the paired test of machine against human."""
    human = f"{language}-human"
    machine = f"{language}-machine"
    if not (grid.validation and sets.origins.key("test", human)):
        return [language]
    return [machine if sets.origins.key("test", machine) else language, human]
