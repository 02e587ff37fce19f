"""Download models, so that the jobs that run them need no network."""

from parc.models.families import weight_names
from parc.models.hub import resolve
from parc.stages.job import Work


def fetch(work: Work) -> None:
    for name in work["models"]:
        weight_names(resolve(name))
