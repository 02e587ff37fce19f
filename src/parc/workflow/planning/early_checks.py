"""Before the first job, refuse what only a model's files show: no masked-LM head, or label words that it confuses."""

from collections.abc import Iterable

from parc.errors import ParcError
from parc.methods.registry import method_named
from parc.models.engine import Engine
from parc.models.hub import resolve
from parc.storage.files import canonical
from parc.tasks.kinds import task_from
from parc.training.config import EncoderConfig
from parc.training.encoders.bases import check_base
from parc.workflow.planning.project import Project
from parc.workflow.settings.base import Settings
from parc.workflow.settings.learning import TrainModel
from parc.workflow.settings.predictions import Predict


def check_bases(project: Project, jobs: Iterable[Settings]) -> None:
    for job in jobs:
        if isinstance(job, TrainModel) and isinstance(job.base, str) and not project.folder_made_for(job.base):
            try:
                check_base(resolve(job.base), EncoderConfig(**job.config))
            except ParcError as error:
                raise ParcError(f"models.{job.name}: {error}") from None


def check_methods(project: Project, jobs: Iterable[Settings]) -> None:
    engine = Engine(None, "fp32", device="cpu")
    checked = set()
    for job in jobs:
        if not isinstance(job, Predict) or any(map(project.folder_made_for, job.models)):
            continue
        for sweep in job.sweeps:
            axes = sweep.axes[0]
            key = canonical([sweep.method, axes["task"], sweep.params[0]])
            if key in checked:
                continue
            checked.add(key)
            method = method_named(sweep.method, job.task.kind)
            try:
                method.check(task_from(job.task), method.Params(**sweep.params[0]), engine)
            except ParcError as error:
                pattern = f", pattern {axes['pattern']}" if "pattern" in axes else ""
                raise ParcError(f"tasks.{axes['task']}{pattern}: {error}") from None
