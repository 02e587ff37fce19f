"""Assemble the report, and write it."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from parc.errors import ParcError
from parc.report.cards import Card, cards
from parc.report.cases import cases
from parc.report.comparison import comparison
from parc.report.drawing import Figure
from parc.report.files import FIGURES, TABLES, parts_beside
from parc.report.glossary import glossary
from parc.report.inputs import ReportInputs
from parc.report.latex import latex
from parc.report.page_width import blocks
from parc.report.paths import short_names, without_paths
from parc.report.predictions import Predictions
from parc.report.provenance import Provenance, Record, files_in, models_in, provenance
from parc.report.results import ExperimentResults
from parc.report.sections import Section, sections
from parc.report.sentences import sentences
from parc.report.table import Number, ReportTable, shown
from parc.storage.files import write_text
from parc.tasks.kinds import task_from

# A name may look like a number, and `layer` may be empty throughout.
TSV_TYPES = {**dict.fromkeys(["task", "language", "source", "target", "model"], pl.String), "layer": pl.Int64}
PAPER_DIGITS = 110  # that fit across A4, at the margins and the size of type in style.css


@dataclass(frozen=True)
class Report:
    name: str
    cards: list[Card]
    comparison: dict[str, Any]
    notices: list[str]
    sections: list[Section]
    cases: dict[str, Any]
    sentences: dict[str, Any]
    glossary: dict[str, str]
    provenance: Provenance

    def write(self, path: Path) -> None:
        """The page, with `tables/` and `figures/` beside it."""
        exports = self._exports()
        for folder in (TABLES, FIGURES):
            path.with_name(folder).mkdir(parents=True, exist_ok=True)
        for file in parts_beside(path):
            if f"{file.parent.name}/{file.name}" not in exports:  # of an earlier grid
                file.unlink()
        for name, export in exports.items():
            write_text(path.parent / name, export())
        write_text(path, _templates().get_template("page.html").render(vars(self)))

    def write_part(self, path: Path) -> None:
        """Just one of the files that go beside the page."""
        exports = self._exports()
        name = f"{path.parent.name}/{path.name}"
        if name not in exports:
            raise ParcError(f"The report of {self.name} has no {name}. It has: {', '.join(exports) or 'none'}.")
        write_text(path, exports[name]())

    def _exports(self) -> dict[str, Callable[[], str]]:
        """What makes each file, by its name."""
        exports: dict[str, Callable[[], str]] = {}
        for section in self.sections:
            for part in section.parts:
                if isinstance(part, ReportTable):
                    exports[f"{TABLES}/{part.name}.tsv"] = part.tsv
                    exports[f"{TABLES}/{part.name}.tex"] = partial(latex, part)
                elif isinstance(part, Figure):
                    exports[f"{FIGURES}/{part.name}.svg"] = partial(getattr, part, "svg")
        return exports


def build_report(inputs: ReportInputs, records: Sequence[Record]) -> Report:
    """`records` are those of the jobs that made the inputs."""
    predictions = Predictions(inputs.predictions)
    encoders = _read_tsv(inputs.encoders)
    models = [*models_in(inputs.config), *(ranking.retriever for ranking in inputs.rankings)]
    if encoders is not None:
        models += encoders["model"].unique(maintain_order=True).to_list()
    tasks = {name: task_from(task) for name, task in inputs.tasks.items()}
    results = ExperimentResults(predictions, models, tasks, inputs.needs)
    leaders = list(cards(results))
    names = short_names(files_in(inputs.config)) | results.short_names
    notices = [*inputs.notices, *(notice for record in records for notice in record["notices"])]
    return Report(
        name=inputs.name,
        cards=leaders,
        comparison=comparison(results, leaders),
        notices=[without_paths(notice, names, predictions.labels) for notice in dict.fromkeys(notices)],
        sections=sections(results, _read_tsv(inputs.validation), _read_tsv(inputs.similarity), encoders),
        cases=cases(results, inputs.rankings),
        sentences=sentences(results),
        glossary=glossary(results, inputs.config),
        provenance=provenance(inputs.config, records, names),
    )


def _read_tsv(path: str | None) -> pl.DataFrame | None:
    if path is None:
        return None
    return pl.read_csv(path, separator="\t", schema_overrides=TSV_TYPES, infer_schema_length=None, glob=False)


def _templates() -> Environment:
    loader = FileSystemLoader(Path(__file__).with_name("assets"))
    jinja = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    jinja.filters["base64"] = lambda text: b64encode(text.encode()).decode()
    jinja.filters["percent"] = lambda share: f"{100 * share:.1f}"
    jinja.filters["shown"] = shown
    jinja.filters["latex"] = latex
    jinja.filters["printed_blocks"] = partial(blocks, page=PAPER_DIGITS)
    jinja.tests["table"] = lambda part: isinstance(part, ReportTable)
    jinja.tests["figure"] = lambda part: isinstance(part, Figure)
    jinja.tests["number_entry"] = lambda entry: isinstance(entry, Number)
    jinja.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return jinja
