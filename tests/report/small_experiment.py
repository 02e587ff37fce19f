"""Tables of predictions, and their reports, with no workflow."""

from dataclasses import replace

import polars as pl

from parc.analysis.metrics import CELL, ROW
from parc.report.inputs import ReportInputs
from parc.report.page import build_report
from parc.report.table import ReportTable


def predicted(outcomes, parallel=False, **cell):
    """Predictions that are right where `outcomes`, a list for each language, has a true value.

    A keyword that names no column is one more axis.
    """
    rows = []
    for language, rights in outcomes.items():
        for number, right in enumerate(rights, 1):
            row = {"task": "t", "method": "vote", "language": language, "id": str(number), "text": f"row {number}"}
            row["observation"] = str(number) if parallel else f"{language} {number}"
            rows.append(row | {"label": "a", "prediction": "a" if right else "b", "confidence": 1.0} | cell)
    extra = {axis: pl.Series([value]).dtype for axis, value in cell.items() if axis not in {*CELL, *ROW}}
    return pl.DataFrame(rows, {**CELL, **extra, **ROW})


def together(*tables):
    table = pl.concat(tables, how="diagonal")
    return table.select(pl.exclude(*ROW), *ROW)


def report_of(folder, predictions, records=(), **inputs):
    path = folder / "predictions.parquet"
    predictions.write_parquet(path)
    for name, table in list(inputs.items()):
        if isinstance(table, pl.DataFrame):
            inputs[name] = str(folder / f"{name}.tsv")
            table.write_csv(inputs[name], separator="\t")
    config = {"translator": None, "grids": [], "tasks": {}}
    bare = ReportInputs("mine", str(path), None, None, None, rankings=[], notices=[], config=config)
    return build_report(replace(bare, **inputs), records)


def tables_of(report):
    parts = [part for section in report.sections for part in section.parts]
    return {part.name: part for part in parts if isinstance(part, ReportTable)}
