"""A method for each rule, from its wildcards to its job's settings. An experiment is planned when a target needs it."""

import sys
from dataclasses import dataclass

from parc.workflow import paths
from parc.workflow.planning import bitexts, downloads, results, rows, trained_models
from parc.workflow.planning.experiment import Experiment
from parc.workflow.planning.fits import Fits
from parc.workflow.planning.predictions import COUNTS, PREDICTIONS, SCORES, Predictions
from parc.workflow.planning.project import Project
from parc.workflow.planning.rankings import Rankings
from parc.workflow.settings.learning import ExportModel, Fit, TrainModel
from parc.workflow.settings.predictions import ExtractCell, Predict, Teach
from parc.workflow.settings.results import Aggregate, Encoders, Report, Similarity, ValidationTable
from parc.workflow.settings.retrieval import AlignWords, Embed, Procrustes, Retrieve
from parc.workflow.settings.sets import Fetch, Gate, Prepare, Translate, Validate


@dataclass(frozen=True)
class Plan:
    experiment: Experiment
    rankings: Rankings
    fits: Fits
    predictions: Predictions


class Planner:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.plans: dict[str, Plan] = {}

    def plan(self, name: str) -> Plan:
        if name not in self.plans:
            experiment = Experiment(self.project, name)
            rankings = Rankings(experiment)
            fits = Fits(experiment)
            self.plans[name] = Plan(experiment, rankings, fits, Predictions(experiment, fits, rankings))
            for notice in experiment.notices:
                print(f"notice: {notice}", file=sys.stderr)
        return self.plans[name]

    def reports(self) -> list[str]:
        """Of the experiments in the config's `run`."""
        return [paths.result(self.plan(name).experiment.name, "report.html") for name in self.project.config.run]

    def prepare(self, task: str, split: str, language: str, variant: str) -> Prepare:
        return rows.prepare(self.project, task, split, language, variant)

    def translate(self, task: str, split: str, language: str, variant: str) -> Translate:
        return rows.translate(self.project, task, split, language, variant)

    def validate(self, task: str, split: str, language: str, variant: str) -> Validate:
        return rows.validate(self.project, task, split, language, variant)

    def gate(self, task: str, split: str, language: str, variant: str) -> Gate:
        return rows.gate(self.project, task, split, language, variant)

    def embed(self, task: str, split: str, language: str, variant: str, retriever: str, shard: str) -> Embed:
        return rows.embed(self.project, task, split, language, variant, retriever, shard)

    def procrustes(self, task: str, language: str, source: str, retriever: str) -> Procrustes:
        return bitexts.procrustes(self.project, task, language, source, retriever)

    def align_words(self, task: str, language: str, source: str, model: str) -> AlignWords:
        return bitexts.align_words(self.project, task, language, source, model)

    def train_model(self, model: str) -> TrainModel:
        return trained_models.train_model(self.project, model)

    def retrieve(
        self, experiment: str, task: str, language: str, source: str, retriever: str, variant: str
    ) -> Retrieve:
        return self.plan(experiment).rankings.retrieve(f"{task}/{language}/{source}/{retriever}{variant}")

    def fit(self, experiment: str, task: str, method: str, model: str, variant: str) -> Fit:
        return self.plan(experiment).fits.fit(f"{task}/{method}/{model}{variant}")

    def export_model(self, experiment: str, task: str, method: str, model: str, variant: str) -> ExportModel:
        return self.plan(experiment).fits.export_model(f"{task}/{method}/{model}{variant}")

    def count(self, experiment: str, task: str, language: str, variant: str) -> Predict:
        return self.plan(experiment).predictions.predict(COUNTS, f"{task}/{language}{variant}")

    def score(self, experiment: str, task: str, language: str, pattern: str, model: str, variant: str) -> Predict:
        return self.plan(experiment).predictions.predict(SCORES, f"{task}/{language}/{pattern}/{model}{variant}")

    def predict(self, experiment: str, task: str, language: str, variant: str) -> Predict:
        return self.plan(experiment).predictions.predict(PREDICTIONS, f"{task}/{language}{variant}")

    def teach(self, experiment: str, task: str, language: str, method: str, variant: str) -> Teach:
        return self.plan(experiment).predictions.teach(f"{task}/{language}/{method}{variant}")

    def extract_cell(self, experiment: str, task: str, language: str, pattern: str, k: str) -> ExtractCell:
        return self.plan(experiment).predictions.extract_cell(task, language, pattern, int(k))

    def aggregate(self, experiment: str) -> Aggregate:
        plan = self.plan(experiment)
        return results.aggregate(plan.experiment, plan.predictions)

    def validation_table(self, experiment: str) -> ValidationTable:
        return results.validation_table(self.plan(experiment).experiment)

    def similarity(self, experiment: str) -> Similarity:
        return results.similarity(self.plan(experiment).experiment)

    def encoders(self, experiment: str) -> Encoders:
        return results.encoders(self.plan(experiment).experiment)

    def report(self, experiment: str) -> Report:
        plan = self.plan(experiment)
        return results.report(plan.experiment, plan.rankings)

    def report_part(self, experiment: str, part: str) -> Report:
        return self.report(experiment)

    def fetch(self) -> Fetch:
        return downloads.fetch(self.project, [self.plan(name).experiment for name in self.project.config.run])
