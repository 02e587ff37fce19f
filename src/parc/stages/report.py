"""An experiment's results, to report.html."""

from pathlib import Path

import polars as pl

from parc.analysis.metrics import PREDICTIONS
from parc.data.rows import read_table
from parc.report.cases import cases
from parc.report.page import answers, sections, write_report
from parc.report.provenance import provenance, read_logs
from parc.report.results import Results
from parc.stages.job import Work

TYPES = {**dict.fromkeys(["task", "language", "source", "target", "model"], pl.String), "layer": pl.Int64}


def report(work: Work) -> None:
    results = Results(read_table(Path(work["aggregate"]).with_name("predictions.parquet"), PREDICTIONS.names()))
    validation, similarity, encoders = (
        pl.read_csv(work[name], separator="\t", schema_overrides=TYPES, infer_schema_length=None)
        if name in work.settings
        else None
        for name in ("validation", "similarity", "encoders")
    )
    logs = read_logs(work["logs"])
    write_report(
        work.output,
        sections(results, validation, similarity, encoders),
        name=work["name"],
        answers=answers(results),
        notices=list(dict.fromkeys([*work["notices"], *(notice for log in logs for notice in log["notices"])])),
        cases=cases(results, work["rankings"]),
        provenance=provenance(work["config"], work["models"], logs),
    )
