"""The labels' descriptions as texts to embed, and a list of general subjects to hold them against.

How near a row is to a description says little by itself. How it ranks among a hundred other subjects says more.
"""

import logging

import numpy as np
import regex

from parc.datasets.normalisation import normalise
from parc.methods.data import TrainingData
from parc.models.engine import Engine
from parc.storage.places import SUBJECTS
from parc.tasks.base import Task
from parc.text import by_label

SCALE = 16  # turns a cosine with a description into a logit
# What only numbers a label, once all but its letters and digits is taken out: `3`, `B`, `L1`, `class 2`.
CODE = regex.compile(r"(?:label|class|category|code|topic|group|type)?(?:[a-z]?|[a-z]{0,3}\d+[a-z]?)")
NO_LETTER_OR_DIGIT = regex.compile(r"[^\p{L}\p{N}]+")

log = logging.getLogger(__name__)


def description_texts(task: Task, data: TrainingData) -> list[str]:
    """For each class. One with no description has its name."""
    return [normalise(text.replace("_", " ")) or text for text in by_label(data.descriptions, task.classes).values()]


def says_something(texts: list[str]) -> np.ndarray:
    """Among names that are mostly words, `5G` or `CO2` is one too."""
    is_code = np.array([bool(CODE.fullmatch(NO_LETTER_OR_DIGIT.sub("", text.casefold()))) for text in texts])
    if is_code.mean() < 0.5:
        return np.ones(len(texts), bool)
    return ~is_code


def warn_of_unknown_classes(task: Task, is_unknown: np.ndarray) -> None:
    if is_unknown.any():
        names = ", ".join(np.array(task.classes)[is_unknown][:10])
        log.warning("These labels have no example and no description, and are never predicted: %s.", names)


def embed_descriptions(engine: Engine, encoder: str | None, texts: list[str]) -> np.ndarray:
    """Comparable with a row's `meaning`."""
    return engine.embed(encoder or "paraphrase", texts)


def embed_subjects(engine: Engine, encoder: str | None) -> np.ndarray:
    return embed_descriptions(engine, encoder, SUBJECTS.read_text("utf-8").splitlines())


def standing(meanings: np.ndarray, targets: np.ndarray, subjects: np.ndarray) -> np.ndarray:
    """Each row's cosines with `targets`, in standard deviations above its cosines with the subjects."""
    usual = meanings @ subjects.T
    return (meanings @ targets.T - usual.mean(1, keepdims=True)) / usual.std(1, keepdims=True).clip(1e-6)
