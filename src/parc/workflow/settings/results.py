"""The settings of the stages that write an experiment's results."""

from dataclasses import dataclass

from parc.analysis.encoder_study import EncoderStudy
from parc.report.inputs import ReportInputs
from parc.tasks.settings import TaskSettings
from parc.workflow.settings.base import Axes, Inputs, Settings, distinct


@dataclass(frozen=True, kw_only=True)
class Aggregate(Settings):
    stage = "aggregate"
    tables: list[str]
    cells: list[Axes]  # in the grid's order
    tasks: dict[str, TaskSettings]

    def inputs(self) -> Inputs:
        return {"tables": self.tables}


@dataclass(frozen=True, kw_only=True)
class ValidationTable(Settings):
    stage = "validation_table"
    checks: list[str]

    def inputs(self) -> Inputs:
        return {"checks": self.checks}


@dataclass(frozen=True, kw_only=True)
class Similarity(Settings):
    stage = "similarity"
    pairs: list[tuple[str, str]]


@dataclass(frozen=True, kw_only=True)
class Encoders(Settings):
    stage = "encoders"
    studies: list[EncoderStudy]

    def inputs(self) -> Inputs:
        sets = [path for study in self.studies for one in study.languages.values() for path in vars(one).values()]
        return {"rows": distinct([*sets, *(study.pool for study in self.studies)])}


@dataclass(frozen=True, kw_only=True)
class Report(Settings):
    stage = "report"
    report: ReportInputs
    metrics: str

    def inputs(self) -> Inputs:
        report = self.report
        return {
            "metrics": [self.metrics],
            "predictions": [report.predictions],
            "analyses": distinct([report.validation, report.similarity, report.encoders]),
            "neighbours": distinct(ranking.neighbours for ranking in report.rankings),
            "pools": distinct(ranking.pool for ranking in report.rankings),
        }
