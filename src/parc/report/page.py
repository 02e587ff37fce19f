"""Assemble the report, and write it."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from parc.analysis.metrics import ROW, axes_of
from parc.datasets.rows import read_table
from parc.errors import ParcError
from parc.report.accuracy import answers
from parc.report.cases import cases
from parc.report.files import FIGURES, TABLES, parts_beside
from parc.report.inputs import ReportInputs
from parc.report.paths import short_names, without_paths
from parc.report.provenance import Provenance, Record, files_in, models_in, provenance, with_short_paths
from parc.report.results import ExperimentResults
from parc.report.sections import Section, sections
from parc.report.sentences import sentences
from parc.report.table import ReportTable
from parc.storage.files import write_text
from parc.tasks.kinds import task_from

# A name may look like a number, and `layer` may be empty throughout.
TSV_TYPES = {**dict.fromkeys(["task", "language", "source", "target", "model"], pl.String), "layer": pl.Int64}


@dataclass(frozen=True)
class Report:
    name: str
    answers: list[dict[str, Any]]
    notices: list[str]
    sections: list[Section]
    cases: dict[str, Any]
    sentences: dict[str, Any]
    provenance: Provenance

    def write(self, path: Path) -> None:
        """The page, with `tables/` and `figures/` beside it."""
        writers = self._writers()
        for folder in (TABLES, FIGURES):
            path.with_name(folder).mkdir(parents=True, exist_ok=True)
        for file in parts_beside(path):
            if f"{file.parent.name}/{file.name}" not in writers:  # of an earlier grid
                file.unlink()
        for name, write in writers.items():
            write(path.parent / name)
        write_text(path, self._html())

    def write_part(self, path: Path) -> None:
        """Just one of the files that go beside the page."""
        writers = self._writers()
        name = f"{path.parent.name}/{path.name}"
        if name not in writers:
            raise ParcError(f"The report of {self.name} has no {name}. It has: {', '.join(writers) or 'none'}.")
        writers[name](path)

    def _writers(self) -> dict[str, Callable[[Path], None]]:
        writers: dict[str, Callable[[Path], None]] = {}
        for section in self.sections:
            for part in section.parts:
                if isinstance(part, ReportTable):
                    writers[f"{TABLES}/{part.name}.tsv"] = part.write_tsv
                    writers[f"{TABLES}/{part.name}.tex"] = part.write_latex
                else:
                    writers[f"{FIGURES}/{part.name}.svg"] = part.write_svg
        return writers

    def _html(self) -> str:
        tables = [part for section in self.sections for part in section.parts if isinstance(part, ReportTable)]
        compared = any(table.has_published for table in tables)
        return _templates().get_template("page.html").render(vars(self), compared=compared)


def build_report(inputs: ReportInputs, records: Sequence[Record]) -> Report:
    """`records` are those of the jobs that made the inputs."""
    predictions = _read_predictions(inputs.predictions)
    columns = pl.read_parquet_schema(inputs.predictions)
    labels = [column.removeprefix("p_") for column in columns if column.startswith("p_")]
    encoders = _read_tsv(inputs.encoders)
    models = [*models_in(inputs.config), *(ranking.retriever for ranking in inputs.rankings)]
    if encoders is not None:
        models += encoders["model"].unique(maintain_order=True).to_list()
    results = ExperimentResults(predictions, models, {name: task_from(task) for name, task in inputs.tasks.items()})
    names = short_names(files_in(inputs.config)) | results.short_names
    notices = [*inputs.notices, *(notice for record in records for notice in record["notices"])]
    return Report(
        name=inputs.name,
        answers=answers(results),
        notices=[without_paths(notice, names, labels) for notice in dict.fromkeys(notices)],
        sections=sections(results, _read_tsv(inputs.validation), _read_tsv(inputs.similarity), encoders),
        cases=cases(results, inputs.rankings),
        sentences=sentences(results),
        provenance=provenance(with_short_paths(inputs.config, names), records),
    )


def _read_predictions(path: str) -> pl.DataFrame:
    """Without the probabilities, which with many labels are most of the file."""
    rows = read_table(path, ROW.names())
    axes = axes_of(pl.DataFrame(schema=pl.read_parquet_schema(path)))
    return read_table(path, axes).hstack(rows)


def _read_tsv(path: str | None) -> pl.DataFrame | None:
    if path is None:
        return None
    return pl.read_csv(path, separator="\t", schema_overrides=TSV_TYPES, infer_schema_length=None, glob=False)


def _templates() -> Environment:
    loader = FileSystemLoader(Path(__file__).with_name("assets"))
    jinja = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    jinja.filters["base64"] = lambda data: b64encode(data).decode()
    jinja.filters["percent"] = lambda share: f"{100 * share:.1f}"
    jinja.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    return jinja
