"""A task's bitext for a language, and the jobs that read nothing else."""

from parc.config.load import suggest
from parc.errors import ParcError
from parc.workflow.planning.project import Project
from parc.workflow.settings.base import Bitext
from parc.workflow.settings.retrieval import AlignWords, Procrustes


def find_bitext(project: Project, task: str, language: str, source: str) -> Bitext | None:
    """The task's own, or else the public one. For a task on words, a translation of its pool comes before that."""
    sets = project.sets(task)
    if isinstance(sets.task.bitext, str):
        parallel = project.sets(sets.task.bitext)
        has_both = parallel.origins.has_pool(language) and parallel.origins.has_pool(source)
        if has_both and parallel.origins.share_ids("pool", language, source):
            return Bitext(parallel.get("pool", language).path, parallel.get("pool", source).path)
    if sets.origins.key("bitext", language):
        return Bitext(sets.get("bitext", language).path)
    if sets.on_words and sets.origins.has_pool(language) and not sets.origins.key("pool", language):
        return Bitext(sets.get("pool", language).path, sets.get("pool", source).path)
    if sets.origins.key("seed", language):
        return Bitext(sets.get("seed", language).path)
    return None


def bitext_of(project: Project, task: str, language: str, source: str) -> Bitext:
    if bitext := find_bitext(project, task, language, source):
        return bitext
    given = project.sets(task).task.bitext
    if isinstance(given, str):
        raise ParcError(
            f"tasks.{task}.bitext: the task {given!r} has no parallel pools in {language} and {source}. "
            "Give a file for each language instead."
        )
    raise ParcError(
        f"an alignment needs a bitext in {language!r}.{suggest(language, given)} Add it under tasks.{task}.bitext."
    )


def procrustes(project: Project, task: str, language: str, source: str, retriever: str) -> Procrustes:
    model = project.model_names.model_called(retriever)
    return Procrustes(bitext=bitext_of(project, task, language, source), retriever=model, models=[model])


def align_words(project: Project, task: str, language: str, source: str, name: str) -> AlignWords:
    model = project.model_names.model_called(name)
    return AlignWords(bitext=bitext_of(project, task, language, source), model=model, models=[model])
