"""The settings of the stages that predict."""

from dataclasses import dataclass
from typing import Any

from parc.tasks.settings import TaskSettings
from parc.workflow.settings.base import Axes, Bitext, Inputs, Settings, Shard, UserFile, distinct


@dataclass(frozen=True)
class TargetData:
    """What there is in a test set's language."""

    public_dictionary: str | None = None
    dictionary: UserFile | None = None
    bitext: Bitext | None = None
    labelled: str | None = None  # the rows that shots are drawn from

    @property
    def tables(self) -> list[str]:
        return distinct([self.public_dictionary, self.labelled, *(self.bitext.tables if self.bitext else [])])


@dataclass(frozen=True)
class QuerySet:
    language: str
    rows: Shard
    id_space: str  # which two sets have in common only if an id stands for the same row in both
    neighbours: str | None
    target_data: TargetData | None
    student: str | None = None


@dataclass(frozen=True)
class Sweep:
    """One method's settings that differ only in k, and the sets to predict with them."""

    method: str
    params: list[dict[str, Any]]
    axes: list[Axes]  # for each of `params`
    pool: str | None
    fit: str | None
    fitted_pool: str | None  # the pool as a method that learns kept it
    queries: list[QuerySet]


@dataclass(frozen=True, kw_only=True)
class Predict(Settings):
    stage = "predict"
    task: TaskSettings
    sweeps: list[Sweep]
    descriptions: dict[str, str]  # for the methods that adapt
    method_folders: list[str]
    gates: list[str]

    def inputs(self) -> Inputs:
        sets = [queries for sweep in self.sweeps for queries in sweep.queries]
        return {
            "queries": distinct(queries.rows.path for queries in sets),
            "pools": distinct(sweep.pool for sweep in self.sweeps),
            "neighbours": distinct(queries.neighbours for queries in sets),
            "fits": distinct(path for sweep in self.sweeps for path in (sweep.fit, sweep.fitted_pool)),
            "target_data": distinct(path for one in sets if one.target_data for path in one.target_data.tables),
            "students": distinct(queries.student for queries in sets),
            "gates": self.gates,
        }


@dataclass(frozen=True, kw_only=True)
class Teach(Predict):
    """It has one sweep, with one whole test set."""

    stage = "teach"


@dataclass(frozen=True, kw_only=True)
class ExtractCell(Settings):
    stage = "extract_cell"
    tables: list[str]
    language: str
    pattern: str
    k: int

    def inputs(self) -> Inputs:
        return {"tables": self.tables}
