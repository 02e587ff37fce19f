"""What an experiment's methods learn from a pool, once for all languages."""

from dataclasses import dataclass, field, replace

from parc.errors import ParcError
from parc.methods.core import check_pool_size
from parc.methods.registry import method_files
from parc.workflow import paths
from parc.workflow.planning.bitexts import bitext_of
from parc.workflow.planning.experiment import Cell, Experiment
from parc.workflow.planning.names import Label, Names
from parc.workflow.planning.project import method_folders
from parc.workflow.planning.series import Series
from parc.workflow.planning.sets import TaskSets
from parc.workflow.settings.learning import ExportModel, Fit, SilverSet

FitKey = tuple[str, str | None]  # a series' key, and the language if the fit is for one alone


@dataclass(frozen=True)
class SharedFit:
    series: Series
    language: str | None  # whose bitext it learns from
    test_sets: set[str] = field(default_factory=set)


class Fits:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.project = experiment.project
        self.fits: dict[FitKey, SharedFit] = {}
        self._keys: dict[Cell, FitKey] = {}
        for cell in experiment.cells:
            if series := _fitted_series(cell.series):
                language = cell.language if series.is_aligned_for(cell.language) else None
                self._keys[cell] = series.key, language
                fit = self.fits.setdefault(self._keys[cell], SharedFit(series, language))
                if cell.test.labelled:
                    fit.test_sets.add(cell.test.path)
        labels = {key: self._label(fit) for key, fit in self.fits.items()}
        self.names = Names(labels, f"the experiment {experiment.name!r} has no fit")

    def name_for(self, cell: Cell) -> str | None:
        """Of the fit that this cell predicts with."""
        return self.names.of(self._keys[cell]) if cell in self._keys else None

    def fit(self, name: str) -> Fit:
        fit = self.fits[self.names.find(name)]
        series = fit.series
        needs = series.needs
        sets = self.project.sets(series.task)
        pool = sets.get("pool", series.source) if series.source else None
        check_pool_size(series.method, pool.rows if pool else 0)
        silver = series.silver if needs.silver != "none" else ()
        switched_to = series.silver if needs.dictionary else ()
        dictionaries = [sets.dictionary(one) for one in switched_to if sets.origins.key("dictionary", one)]
        public = [sets.get("gatitos", one).path for one in switched_to if not sets.origins.key("dictionary", one)]
        pools = filter(None, [series.source, *silver])
        sources = method_files(series.method.name)
        return Fit(
            task=sets.settings,
            method=series.method.name,
            method_folders=[str(folder) for folder in method_folders(self.project.folder)] if sources else [],
            params=series.params.model_dump(mode="json"),
            pool=pool.path if pool else None,
            descriptions=sets.descriptions if needs.descriptions else {},
            silver=[_silver_set(sets, series, language) for language in silver],
            dictionaries=dictionaries,
            public_dictionaries=public,
            bitext=bitext_of(self.project, sets.name, fit.language, str(series.source)) if fit.language else None,
            test_sets=sorted(fit.test_sets),
            gates=[gate for language in pools for gate in self.experiment.gates(sets.name, "pool", language)],
            after=self._earlier(series),
            files=[*sources, *(file.path for file in dictionaries)],
            models=needs.models,
        )

    def export_model(self, name: str) -> ExportModel:
        key = self.names.find(name)
        series = self.fits[key].series
        base = series.needs.finetuned
        if base is None:
            raise ParcError(f"{name} trains no model, so there is none to export.")
        checkpoint = paths.fit(self.experiment.name, self.names.of(key))
        return ExportModel(
            task=self.project.sets(series.task).settings, checkpoint=checkpoint, base=base, models=[base]
        )

    def _earlier(self, series: Series) -> list[str]:
        """The first fit of the method that this one runs after, with the same pool and no setting at odds."""
        for key, fit in self.fits.items():
            other = fit.series
            if other.method.name == series.method.runs_after and set(series.needs.models) <= set(other.needs.models):
                shared = (series.axes.keys() & other.axes.keys()) - {"method"}
                if all(series.axes[axis] == other.axes[axis] for axis in shared):
                    return [paths.fit(self.experiment.name, self.names.of(key))]
        return []

    def _label(self, fit: SharedFit) -> Label:
        series = fit.series
        name_of = self.project.model_names.of
        models = "+".join(map(name_of, series.needs.models)) or "no-model"
        axes = {axis: value for axis, value in series.off_default.items() if axis not in ("model", "retriever")}
        plain = f"{series.task}/{series.method_in_paths}/{paths.slug(models)}"
        return Label(plain, axes | {"language": fit.language})


def _fitted_series(series: Series) -> Series | None:
    """The series itself, or the step that it starts from."""
    if series.method.learns:
        return replace(series, params=series.params.for_the_fit())
    if step := series.needs.starts_from:
        return replace(series, method=step.method, params=step.params)
    return None


def _silver_set(sets: TaskSets, series: Series, language: str) -> SilverSet:
    rows = sets.get("pool", language)
    parallel = series.source is not None and sets.origins.share_ids("pool", language, series.source)
    if series.needs.silver == "labelled" and not parallel:  # then an id says nothing of a label
        if not rows.labelled:
            raise ParcError(
                f"the {language} pool of {sets.name!r} has no labels. If its rows translate the source pool's, with "
                "the same ids, add `parallel: true` to the task."
            )
        sets.require_labels(language)
    return SilverSet(rows.path, parallel)
