"""What a report is made from. Planning imports this, so it imports nothing heavy."""

from dataclasses import dataclass, field
from typing import Any

from parc.tasks.settings import TaskSettings


@dataclass(frozen=True)
class Ranking:
    """A neighbour table, which may be one shard's, and the pool that it ranks."""

    task: str
    language: str
    source: str
    retriever: str  # for `pooling`, the model
    alignment: str
    neighbours: str  # a path
    pool: str  # a path


@dataclass(frozen=True)
class SeriesNeeds:
    """What a series reads, which its columns in the results do not always say."""

    axes: dict[str, Any]
    models: list[str]  # the chief one first
    sees_labels: bool  # of the pool rows that it retrieves


@dataclass(frozen=True)
class ReportInputs:
    name: str
    # Paths. An experiment may have none of the last three.
    predictions: str
    validation: str | None
    similarity: str | None
    encoders: str | None
    rankings: list[Ranking]
    notices: list[str]
    config: dict[str, Any]  # to show; `grids`, `tasks` and `translator` must be in it
    tasks: dict[str, TaskSettings] = field(default_factory=dict)  # one that is not here is a classification
    needs: list[SeriesNeeds] = field(default_factory=list)
