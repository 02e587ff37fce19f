"""Download models, so that the jobs that run them need no network."""

from parc.models.hub import resolve, weight_names
from parc.workflow.settings.sets import Fetch
from parc.workflow.stages.job import Job


def run(settings: Fetch, job: Job) -> None:
    for model in map(resolve, settings.downloads):
        if not model.local:
            weight_names(model)
