"""Which tables and figures a report has, and in what order."""

from dataclasses import dataclass

import polars as pl

from parc.report import accuracy, figures, label_sets, quality, words
from parc.report.adaptation import adaptation_tables
from parc.report.confidence import confidence_tables
from parc.report.credits import method_tables
from parc.report.drawing import Figure, NotDrawn
from parc.report.encoders import encoder_parts
from parc.report.interpolation import interpolation_figures
from parc.report.language_figures import language_figures
from parc.report.languages import language_tables, points
from parc.report.learning_curves import learning_curves
from parc.report.results import ExperimentResults
from parc.report.seeds import over_seeds
from parc.report.table import ReportTable

Part = ReportTable | Figure | NotDrawn


@dataclass(frozen=True)
class Section:
    title: str
    parts: list[Part]

    @property
    def anchor(self) -> str:
        return self.title.replace(" ", "-")


def sections(
    results: ExperimentResults,
    validation: pl.DataFrame | None,
    similarity: pl.DataFrame | None,
    encoders: pl.DataFrame | None,
) -> list[Section]:
    parts: dict[str, list[Part]] = {}
    parts["Scores" if results.multi_label or results.on_words else "Accuracy"] = [
        *accuracy.overview(results),
        *accuracy.by_language(results),
        *over_seeds(results),
        *accuracy.unlabelled(results),
    ]
    parts["Labels"] = list(label_sets.by_label(results))
    parts["Tags"] = list(words.by_tag(results))
    parts["Adaptation"] = list(adaptation_tables(results))
    parts["Learning curves"] = list(learning_curves(results))
    parts["Confidence"] = list(confidence_tables(results))
    parts["Interpolation"] = list(interpolation_figures(results))
    parts["Figures"] = [*figures.against_k(results), *figures.heat_maps(results), *figures.confusions(results)]
    parts["Differences"] = [
        *accuracy.details(results),
        *label_sets.means_tables(results),
        *words.means_tables(results),
        *accuracy.paired_tests(results),
    ]
    if similarity is not None:
        pairs = points(results, similarity)
        measure = results.measure_name(pairs["task"].unique())
        parts["Languages"] = [*language_figures(pairs, measure), *language_tables(similarity, pairs, measure)]
    if encoders is not None:
        parts["Encoders"] = list(encoder_parts(results, encoders))
    if validation is not None:
        parts["Translations"] = [*quality.machine_against_human(results), *quality.translation_checks(validation)]
    parts["Inputs"] = list(quality.inputs(results))
    parts["Methods"] = list(method_tables(results))
    return [Section(title, content) for title, content in parts.items() if content]
