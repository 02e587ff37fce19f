"""An experiment's results, to report.html."""

from pathlib import Path

import polars as pl

from parc.analysis.metrics import PREDICTIONS
from parc.datasets.rows import read_table
from parc.report.cases import cases
from parc.report.page import answers, sections, write_report
from parc.report.paths import short_names, without_paths
from parc.report.provenance import files_in, models_in, provenance, read_logs, with_short_paths
from parc.report.results import Results
from parc.stages.job import Work

TYPES = {**dict.fromkeys(["task", "language", "source", "target", "model"], pl.String), "layer": pl.Int64}


def report(work: Work) -> None:
    config = work["config"]
    path = Path(work["aggregate"]).with_name("predictions.parquet")
    predictions = read_table(path, PREDICTIONS.names())
    labels = [column.removeprefix("p_") for column in pl.read_parquet_schema(path) if column.startswith("p_")]
    validation, similarity, encoders = (
        pl.read_csv(work[name], separator="\t", schema_overrides=TYPES, infer_schema_length=None)
        if name in work.settings
        else None
        for name in ("validation", "similarity", "encoders")
    )
    models = models_in(config)
    if encoders is not None:
        models += encoders["model"].unique(maintain_order=True).to_list()
    results = Results(predictions, models)
    names = short_names(files_in(config)) | results.model_names
    logs = read_logs(work["logs"])
    notices = dict.fromkeys([*work["notices"], *(notice for log in logs for notice in log["notices"])])
    write_report(
        work.output,
        sections(results, validation, similarity, encoders),
        name=work["name"],
        answers=answers(results),
        notices=[without_paths(notice, names, labels) for notice in notices],
        cases=cases(results, work["rankings"]),
        provenance=provenance(with_short_paths(config, names), work["models"], logs),
    )
