"""The jobs that train the models that a config defines."""

from collections.abc import Iterable, Iterator, Sequence

from parc.config.load import suggest
from parc.config.trained_models import TaskData, TaskText, TrainedModel
from parc.config.values import DataFile
from parc.datasets.languages import ENGLISH
from parc.errors import ParcError
from parc.training.config import EncoderConfig
from parc.workflow.planning.bitexts import bitext_of
from parc.workflow.planning.project import Project
from parc.workflow.planning.sets import TaskSets
from parc.workflow.planning.target_data import dictionaries_of
from parc.workflow.planning.user_files import Requirements, contents_of, user_file
from parc.workflow.settings.base import Bitext, UserFile, distinct
from parc.workflow.settings.learning import EncoderData, Texts, TextTable, TrainModel
from parc.workflow.settings.predictions import TargetData
lazy from parc.datasets.dictionary_file import read_dictionary

Sources = Sequence[DataFile | TaskData]


def train_model(project: Project, name: str) -> TrainModel:
    defined = project.config.models
    if name not in defined:
        raise ParcError(f"the config defines no model {name!r}. Add it under `models`.{suggest(name, defined)}")
    model = defined[name]
    try:
        data = _data_of(project, model)
    except ParcError as error:
        raise ParcError(f"models.{name}: {error}") from None
    return TrainModel(
        name=name,
        base=model.base if isinstance(model.base, str) else model.base.model_dump(),
        aligner=model.aligner if model.bitexts else None,
        config=model.model_dump(include=set(EncoderConfig.model_fields)),
        data=data,
        files=data.files,
        models=distinct(model.models),
    )


def trainings_for(project: Project, models: Iterable[str]) -> Iterator[TrainModel]:
    """The jobs that make any of these models, and those that make the models that they run."""
    for name in models:
        if name in project.config.models:
            training = train_model(project, name)
            yield training
            yield from trainings_for(project, training.models)


def _data_of(project: Project, model: TrainedModel) -> EncoderData:
    """Every file is read through, so that a bad one stops the run before any job starts."""
    for file in _files(model.bitexts):
        contents_of(file, Requirements(pair=True), project.versions)
    for file in _files(model.dictionaries):
        read_dictionary(file.path, file.encoding, file.sheet)
    of_tasks = [_dictionaries(sets, language) for sets, language in _languages(project, model.dictionaries)]
    return EncoderData(
        text=_texts(project, model.text),
        second_text=_texts(project, model.second_text),
        bitext_files=_files(model.bitexts),
        bitext_tables=[_bitext(project, sets, language) for sets, language in _languages(project, model.bitexts)],
        dictionary_files=_files(model.dictionaries) + [found.dictionary for found in of_tasks if found.dictionary],
        dictionary_tables=distinct(found.public_dictionary for found in of_tasks),
    )


def _texts(project: Project, sources: Sequence[DataFile | TaskText]) -> Texts:
    for file in _files(sources):
        contents_of(file, Requirements(), project.versions)
    tables = [
        TextTable(
            project.sets(source.task).get(source.split, language).path,
            source.half,
            source.rows,
            is_bitext=source.split == "seed",
        )
        for source in sources
        if isinstance(source, TaskText)
        for language in source.languages
    ]
    return Texts(_files(sources), tables)


def _files(sources: Sources) -> list[UserFile]:
    return [user_file(source) for source in sources if isinstance(source, DataFile)]


def _languages(project: Project, sources: Sources) -> list[tuple[TaskSets, str]]:
    of_tasks = [source for source in sources if isinstance(source, TaskData)]
    return [(project.sets(source.task), language) for source in of_tasks for language in source.languages]


def _bitext(project: Project, sets: TaskSets, language: str) -> Bitext:
    return bitext_of(project, sets.name, language, sets.origins.default_source or ENGLISH)


def _dictionaries(sets: TaskSets, language: str) -> TargetData:
    found = dictionaries_of(sets, language)
    if found == TargetData():
        raise ParcError(f"there is no dictionary for {language!r}. Add one under tasks.{sets.name}.dictionaries.")
    return found
