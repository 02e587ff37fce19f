"""All that some experiments need from the network."""

from collections.abc import Iterator, Sequence

from parc.workflow.planning import results, rows
from parc.workflow.planning.bitexts import bitext_of
from parc.workflow.planning.experiment import Experiment
from parc.workflow.planning.project import Project
from parc.workflow.planning.trained_models import trainings_for
from parc.workflow.settings.base import Settings, distinct
from parc.workflow.settings.sets import Fetch


def fetch(project: Project, experiments: Sequence[Experiment]) -> Fetch:
    analyses = [settings for experiment in experiments for settings in _analyses(experiment)]
    tables = [path for experiment in experiments for path in _tables_of_cells(experiment)]
    tables += [path for settings in analyses for inputs in settings.inputs().values() for path in inputs]
    models = [model for experiment in experiments for cell in experiment.cells for model in cell.series.needs.models]
    models += [model for settings in analyses for model in settings.models]
    for training in trainings_for(project, distinct(models)):
        tables += training.data.tables
        models += training.models
    translator = project.config.translator
    if translator and translator.model:  # it needs no network once it and the English rows are here
        originals = project.originals()
        if originals.keys() & set(tables):
            models.append(translator.model)
        tables = [originals.get(path, path) for path in tables]
    downloads = [model for model in distinct(models) if not project.folder_made_for(model)]
    return Fetch(rows=distinct(tables), downloads=downloads)


def _tables_of_cells(experiment: Experiment) -> Iterator[str]:
    for cell in experiment.cells:
        series = cell.series
        sets = experiment.project.sets(series.task)
        yield cell.test.path
        if series.needs.silver != "none":
            yield from (sets.get("pool", language).path for language in series.silver)
        if series.source:
            yield sets.get("pool", series.source).path
        if series.is_aligned_for(cell.language):
            yield from bitext_of(experiment.project, series.task, cell.language, str(series.source)).tables
        if cell.target_data:
            yield from cell.target_data.tables


def _analyses(experiment: Experiment) -> Iterator[Settings]:
    for check in experiment.checks:
        yield rows.validate(experiment.project, check.task, check.split, check.language, check.variant)
    if experiment.studies:
        yield results.encoders(experiment)
