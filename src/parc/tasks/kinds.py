"""Every kind of task, by its name in a config or a saved classifier."""

from collections.abc import Callable, Sequence

from parc.errors import ParcError
from parc.tasks.base import Task
from parc.tasks.classification import Classification
from parc.tasks.multi_label import MultiLabel
from parc.tasks.settings import TaskSettings
from parc.tasks.words.entities import Entities
from parc.tasks.words.parsing import Parsing
from parc.tasks.words.pos import PartsOfSpeech

KINDS: dict[str, Callable[[Sequence[str], bool], Task]] = {
    Classification.kind: Classification,
    MultiLabel.kind: MultiLabel,
    Entities.kind: Entities,
    PartsOfSpeech.kind: PartsOfSpeech,
    Parsing.kind: Parsing,
}
WHOLE_TEXT_KINDS = (Classification.kind, MultiLabel.kind)


def task_of(kind: str, classes: Sequence[str], pair: bool = False) -> Task:
    if kind not in KINDS:
        raise ParcError(f"There is no kind of task {kind!r}. Use one of: {', '.join(KINDS)}.")
    return KINDS[kind](classes, pair)


def task_from(settings: TaskSettings) -> Task:
    return task_of(settings.kind, settings.classes, settings.pair)
