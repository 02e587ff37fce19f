"""Assemble the report."""

from base64 import b64encode
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from parc.report import accuracy, figures, quality
from parc.report.encoders import encoder_parts
from parc.report.figures import Figure
from parc.report.languages import language_tables, points
from parc.report.results import Results
from parc.report.seeds import over_seeds
from parc.report.table import Number, Table
from parc.storage.files import atomic, write_text


@dataclass(frozen=True)
class Section:
    title: str
    parts: list[Table | Figure]


def sections(
    results: Results, validation: pl.DataFrame | None, similarity: pl.DataFrame | None, encoders: pl.DataFrame | None
) -> list[Section]:
    found: dict[str, list[Iterable[Table | Figure]]] = {
        "Accuracy": [
            accuracy.overview(results),
            accuracy.by_language(results),
            over_seeds(results),
            accuracy.unlabelled(results),
        ],
        "Figures": [figures.against_k(results), figures.heat_maps(results), figures.confusions(results)],
        "Differences": [accuracy.details(results), accuracy.paired_tests(results)],
    }
    if similarity is not None:
        pairs = points(results, similarity)
        found["Languages"] = [figures.correlation_plots(pairs), language_tables(similarity, pairs)]
    if encoders is not None:
        found["Encoders"] = [encoder_parts(results, encoders)]
    if validation is not None:
        found["Translations"] = [quality.machine_against_human(results), quality.translation_checks(validation)]
    found["Inputs"] = [quality.inputs(results)]
    made = [Section(title, [part for group in groups for part in group]) for title, groups in found.items()]
    return [section for section in made if section.parts]


def answers(results: Results) -> list[dict[str, Any]]:
    """For each task: the best method, and the next."""
    ranked = (results.best(task).to_dicts() for task in results.tasks)
    return [best[0] | {"next": best[1] if len(best) > 1 else None} for best in ranked if best]


def write_report(path: Path, parts: list[Section], **context: Any) -> None:
    tables, pictures = path.with_name("tables"), path.with_name("figures")
    for folder in (tables, pictures):
        folder.mkdir(parents=True, exist_ok=True)
    everything = [part for section in parts for part in section.parts]
    for part in everything:
        if isinstance(part, Table):
            part.write(tables)
        else:
            with atomic(pictures / f"{part.name}.svg") as temporary:
                temporary.write_bytes(part.svg)
    entries = [entry for part in everything if isinstance(part, Table) for row in part.rows for entry in row]
    context["compared"] = any(isinstance(entry, Number) and entry.published is not None for entry in entries)
    loader = FileSystemLoader(Path(__file__).with_name("assets"))
    jinja = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    jinja.filters |= {"base64": lambda data: b64encode(data).decode(), "percent": lambda share: f"{100 * share:.1f}"}
    jinja.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    write_text(path, jinja.get_template("page.html").render(sections=parts, **context))
