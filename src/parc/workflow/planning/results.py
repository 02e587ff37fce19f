"""The jobs that write under results/experiments/."""

from typing import Any

from parc.analysis.encoder_study import EncoderStudy, StudySets
from parc.datasets import languages
from parc.datasets.languages import ENGLISH
from parc.errors import ParcError
from parc.methods.prompting.base import Prompting
from parc.report import inputs as report_inputs
from parc.workflow import paths
from parc.workflow.planning.experiment import Experiment, Study
from parc.workflow.planning.predictions import Predictions
from parc.workflow.planning.rankings import Rankings
from parc.workflow.planning.series import Series
from parc.workflow.planning.sets import TaskSets
from parc.workflow.planning.trained_models import trainings_for
from parc.workflow.settings.base import distinct
from parc.workflow.settings.results import Aggregate, Encoders, Report, Similarity, ValidationTable


def aggregate(experiment: Experiment, predictions: Predictions) -> Aggregate:
    cells = [cell.series.axes | {"language": cell.language} for cell in experiment.cells]
    return Aggregate(tables=predictions.all_paths(), cells=cells, tasks=experiment.tasks)


def validation_table(experiment: Experiment) -> ValidationTable:
    _require(experiment, "validation", bool(experiment.checks))
    return ValidationTable(checks=[paths.validated(check.task, check.name) for check in experiment.checks])


def similarity(experiment: Experiment) -> Similarity:
    _require(experiment, "similarity", bool(experiment.language_pairs))
    for pair in experiment.language_pairs:
        for language in pair:
            if not languages.find(language):
                raise ParcError(f"similarity: {language!r} is not in the language table. Use its ISO 639 code.")
    return Similarity(pairs=experiment.language_pairs)


def encoders(experiment: Experiment) -> Encoders:
    _require(experiment, "encoders", bool(experiment.studies))
    studies = [_encoder_study(experiment.project.sets(study.task), study) for study in experiment.studies]
    return Encoders(studies=studies, models=distinct(study.model for study in studies))


def report(experiment: Experiment, rankings: Rankings) -> Report:
    def result(name: str, asked_for: object) -> str | None:
        return paths.result(experiment.name, name) if asked_for else None

    shown = report_inputs.ReportInputs(
        name=experiment.name,
        predictions=paths.result(experiment.name, "predictions.parquet"),
        validation=result("validation.tsv", experiment.checks),
        similarity=result("similarity.tsv", experiment.language_pairs),
        encoders=result("encoders.tsv", experiment.studies),
        rankings=_neighbour_tables(experiment, rankings),
        notices=experiment.notices,
        config=_shown_config(experiment),
        tasks=experiment.tasks,
        needs=_series_needs(experiment),
    )
    return Report(report=shown, metrics=paths.result(experiment.name, "metrics.tsv"))


def _require(experiment: Experiment, key: str, is_asked_for: bool) -> None:
    if not is_asked_for:
        raise ParcError(f"the experiment {experiment.name!r} does not ask for {key}. Add `{key}: true` to its grid.")


def _encoder_study(sets: TaskSets, study: Study) -> EncoderStudy:
    """Overlap is with the pool. CKA and retrieval are against English, for the sets that translate it id by id."""

    def translates_english(split: str, language: str) -> bool:
        if languages.canonical_code(language) == ENGLISH or not sets.origins.key(split, ENGLISH):
            return False
        return sets.origins.share_ids(split, language, ENGLISH)

    studied = {}
    for language, sample in sorted(study.samples.items()):
        has_test = translates_english("test", language)
        has_pool = translates_english("pool", language) and sets.origins.key("pool", language) is not None
        studied[language] = StudySets(
            test=sets.get("test", language, sample).path,
            source_test=sets.get("test", ENGLISH).path if has_test else None,
            pool=sets.get("pool", language).path if has_pool else None,
            source_pool=sets.get("pool", ENGLISH).path if has_pool else None,
        )
    pool = sets.get("pool", study.source).path if study.source and sets.origins.has_pool(study.source) else None
    return EncoderStudy(study.task, study.model, study.source, pool, studied, words=study.model in sets.config.models)


def _neighbour_tables(experiment: Experiment, rankings: Rankings) -> list[report_inputs.Ranking]:
    tables = []
    for one in rankings.depths:
        pool = experiment.project.sets(one.task).get("pool", one.source).path
        for path in rankings.all_paths(one):
            tables.append(
                report_inputs.Ranking(one.task, one.language, one.source, one.retriever, one.alignment, path, pool)
            )
    return tables


def _series_needs(experiment: Experiment) -> list[report_inputs.SeriesNeeds]:
    series = {cell.series.key: cell.series for cell in experiment.cells}.values()
    return [report_inputs.SeriesNeeds(one.axes, one.needs.models, _sees_labels(one)) for one in series]


def _sees_labels(series: Series) -> bool:
    """Unlabeled PARC labels its own contexts, even if its weights were trained on the pool's labels."""
    pool = series.method.pool if isinstance(series.method, Prompting) else series.needs.pool
    return pool == "labelled"


def _shown_config(experiment: Experiment) -> dict[str, Any]:
    config = experiment.project.config
    translator = config.translator
    tasks = distinct(task for grid in experiment.grids for task in grid.tasks)
    used = [model for cell in experiment.cells for model in cell.series.needs.models]
    used += [study.model for study in experiment.studies]
    trained = distinct(training.name for training in trainings_for(experiment.project, distinct(used)))
    models = {name: config.models[name].model_dump(exclude_defaults=True) for name in trained}
    return {
        "precision": config.precision,
        "sample": config.sample,
        "mirror": bool(config.mirror),
        "translator": translator and (translator.service or translator.model),
        "grids": [grid.model_dump(exclude_defaults=True) for grid in experiment.grids],
        "tasks": {task: config.tasks[task].model_dump(exclude_defaults=True) for task in tasks},
        **({"models": models} if models else {}),
    }
