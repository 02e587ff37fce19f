"""What the settings of all stages are made of."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar

Inputs = dict[str, list[str]]  # other jobs' outputs, by their names in the rule
Axes = dict[str, Any]  # a cell's columns in the results


def distinct(given: Iterable[str | None]) -> list[str]:
    """In order, and without None."""
    return list(dict.fromkeys(path for path in given if path))


@dataclass(frozen=True, kw_only=True)
class Settings:
    stage: ClassVar[str]  # a module of parc.workflow.stages
    files: list[str] = field(default_factory=list)  # that the job reads, and no rule makes
    models: list[str] = field(default_factory=list)  # that it runs

    def inputs(self) -> Inputs:
        return {}

    @property
    def runs_model(self) -> bool:
        return bool(self.models)


@dataclass(frozen=True)
class TrainedFolder:
    """Where a model that the config defines is."""

    path: str
    base: str | None  # the published model or folder that it comes from; None if it comes from scratch


@dataclass(frozen=True)
class Runtime:
    """How a job runs its models."""

    precision: str = "fp32"
    device: str = "cpu"
    cache: str | None = None
    prefixes: dict[str, str] = field(default_factory=dict)
    trained: dict[str, TrainedFolder] = field(default_factory=dict)  # by the models' names


@dataclass(frozen=True)
class UserFile:
    path: str
    text_column: str = "text"
    text_b_column: str | None = None
    label_column: str | None = None
    encoding: str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Shard:
    """Some rows of a set."""

    path: str
    number: int = 0
    start: int = 0
    length: int | None = None  # None for all the rest


@dataclass(frozen=True)
class Bitext:
    """A table of pairs, or two parallel sets."""

    target: str
    source: str | None = None

    @property
    def tables(self) -> list[str]:
        return distinct([self.target, self.source])
