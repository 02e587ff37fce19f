"""The tables on translations, and on what the models made of the text."""

from collections.abc import Iterator

import polars as pl

from parc.report.language_names import LanguageCode
from parc.report.results import ExperimentResults, capitalised, published_analyses
from parc.report.table import Entry, Number, ReportTable
from parc.translation.checks import FLAGS


def translation_checks(validation: pl.DataFrame) -> Iterator[ReportTable]:
    scored = validation.drop_nulls("bleu")
    if not scored.is_empty():
        yield _against_references(scored)
    columns = ["task", "language", "split", "rows", "missing", "flagged", *FLAGS]
    note = "Counts of rows. Missing rows are in the English set only. A row can raise several flags."
    header = [name.replace("_", " ") for name in columns]
    rows = [[task, LanguageCode(language), *rest] for task, language, *rest in validation[columns].rows()]
    yield ReportTable("flags", "Damaged translations", note, header, rows)


def _against_references(scored: pl.DataFrame) -> ReportTable:
    paper = published_analyses()
    rows: list[list[Entry]] = []
    for check in scored.to_dicts():
        row: list[Entry] = [check["task"], LanguageCode(check["language"]), check["segments"]]
        for measure in ("bleu", "chrf", "similarity"):
            published = paper.get(f"{measure} {check['task']} {check['language']}")
            row.append(Number(check[measure], published, digits=2))
        rows.append(row)
    bleu = ", ".join(scored["bleu_signature"].unique().sort())
    chrf = ", ".join(scored["chrf_signature"].unique().sort())
    note = f"BLEU: {bleu}. chrF: {chrf}. Similarity is the mean cosine of the embeddings."
    if "xnli" in scored["task"]:
        note += " The paper's BLEU is a mean of sentence-level character BLEU, so the two do not compare."
    header = ["task", "language", "segments", "BLEU", "chrF", "similarity"]
    return ReportTable("references", "Against human translations", note, header, rows)


def machine_against_human(results: ExperimentResults) -> Iterator[ReportTable]:
    rows: list[list[Entry]] = []
    for one in results.series.to_dicts():
        by_language = results.predictions.scored(one["series"]).partition_by("language", as_dict=True)
        for (name,), human in by_language.items():
            language = str(name).removesuffix("-human")
            machine = by_language.get((f"{language}-machine",), by_language.get((language,)))
            if name == language or machine is None:
                continue
            if test := results.measure(one["task"]).paired_test(machine, human, across_languages=True):
                scores = [Number.percent(test.first), Number.percent(test.second)]
                rows.append([one["task"], LanguageCode(language), one["name"], test.rows, *scores, Number.p(test.p)])
    if rows:
        header = ["task", "language", "method", "rows", "machine", "human", "p"]
        tasks = [str(row[0]) for row in rows]
        measure = capitalised(results.measure_name(tasks))
        tests = ", or ".join(dict.fromkeys(results.measure(task).test for task in tasks))
        note = f"{measure} in percent on the same rows in both translations, averaged over seeds. p is from {tests}."
        yield ReportTable("machine-against-human", f"{measure} on machine and human translations", note, header, rows)


def inputs(results: ExperimentResults) -> Iterator[ReportTable]:
    """By each series' chief model, which is the one whose unknown tokens are counted."""
    chief = {series: next(iter(results.models_of(series)), None) for series in results.series["series"]}
    chief_model = pl.col("series").replace_strict(chief, return_dtype=pl.String)
    runs = results.predictions.runs.with_columns(model=chief_model)
    runs = runs.filter(pl.col("model").is_not_null() | (pl.col("model").count().over("task", "language") == 0))
    counts = runs.group_by("task", "language", "model", maintain_order=True).agg(
        pl.col("rows").max(),
        (pl.col("rows") - pl.col("answered")).max().alias("empty"),
        pl.col("in_pool", "shortened", "unknown_rate").max(),
    )
    note = (
        "Empty rows get no prediction. A row that is also in the pool never uses its own copy. Shortened counts the "
        "rows with a prompt that was cut to fit the model. Where settings differ, each figure is their highest."
    )
    header = ["task", "language", "model", "rows", "empty", "also in the pool", "shortened", "unknown tokens, %"]
    entries = [
        [task, LanguageCode(language), model or "", *middle, Number.percent(unknown)]
        for task, language, model, *middle, unknown in counts.rows()
    ]
    if entries:
        yield ReportTable("inputs", "Rows and tokens", note, header, entries)
