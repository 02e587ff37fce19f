"""A task's bitext for a language, and the job that fits a rotation to it."""

from parc.config.load import suggest
from parc.errors import ParcError
from parc.workflow.planning.project import Project
from parc.workflow.settings import Bitext, Procrustes


def bitext_of(project: Project, task: str, language: str, source: str) -> Bitext:
    sets = project.sets(task)
    given = sets.task.bitext
    if isinstance(given, dict):
        if not sets.origins.key("bitext", language):
            raise ParcError(
                f"procrustes needs a bitext in {language!r}.{suggest(language, given)} "
                f"Add it under tasks.{task}.bitext."
            )
        return Bitext(sets.get("bitext", language).path)
    parallel = project.sets(given)
    has_both = parallel.origins.has_pool(language) and parallel.origins.has_pool(source)
    if not (has_both and parallel.origins.share_ids("pool", language, source)):
        raise ParcError(
            f"tasks.{task}.bitext: the task {given!r} has no parallel pools in {language} and {source}. "
            "Give a file for each language instead."
        )
    return Bitext(parallel.get("pool", language).path, parallel.get("pool", source).path)


def procrustes(project: Project, task: str, language: str, source: str, retriever: str) -> Procrustes:
    model = project.model_names.model_called(retriever)
    return Procrustes(bitext=bitext_of(project, task, language, source), retriever=model, models=[model])
