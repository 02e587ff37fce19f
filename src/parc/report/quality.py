"""The tables on translations, and on what the models made of the text."""

from collections.abc import Iterator

import polars as pl

from parc.analysis.statistics import paired_test
from parc.report.results import Results, published_analyses
from parc.report.table import Entry, Number, Table
from parc.translation.checks import FLAGS


def translation_checks(validation: pl.DataFrame) -> Iterator[Table]:
    paper, scored = published_analyses(), validation.drop_nulls("bleu")
    if len(scored):
        rows = [
            [one["task"], one["language"], one["segments"]]
            + [
                Number(one[name], paper.get(f"{name} {one['task']} {one['language']}"), 2)
                for name in ("bleu", "chrf", "similarity")
            ]
            for one in scored.to_dicts()
        ]
        signatures = {name: ", ".join(scored[f"{name}_signature"].unique().sort()) for name in ("bleu", "chrf")}
        note = (
            f"BLEU: {signatures['bleu']}. chrF: {signatures['chrf']}. Similarity is the mean cosine of the embeddings."
        )
        if "xnli" in scored["task"]:
            note += " The paper's BLEU is a mean of sentence-level character BLEU, so the two do not compare."
        yield Table(
            "references",
            "Against human translations",
            note,
            ["task", "language", "segments", "BLEU", "chrF", "similarity"],
            rows,
        )
    columns = ["task", "language", "split", "rows", "missing", "flagged", *FLAGS]
    note = "Counts of rows. Missing rows are in the English set only. A row can raise several flags."
    header = [name.replace("_", " ") for name in columns]
    yield Table("flags", "Damaged translations", note, header, validation[columns].rows())


def machine_against_human(results: Results) -> Iterator[Table]:
    rows: list[list[Entry]] = []
    for one in results.series.to_dicts():
        by_language = results.rows.filter(series=one["series"]).partition_by("language", as_dict=True)
        for (name,), human in by_language.items():
            language = str(name).removesuffix("-human")
            machine = by_language.get((f"{language}-machine",), by_language.get((language,)))
            if name == language or machine is None:
                continue
            if test := paired_test(machine, human, across_languages=True):
                accuracies = Number.percent(test.first), Number.percent(test.second)
                rows.append([one["task"], language, one["name"], test.rows, *accuracies, Number.p(test.p)])
    if rows:
        header = ["task", "language", "method", "rows", "machine", "human", "p"]
        note = (
            "Accuracy in percent on the same rows in both translations, averaged over seeds. p is from an exact "
            "sign-flip test of the difference (for one seed, McNemar's)."
        )
        yield Table("machine-against-human", "Accuracy on machine and human translations", note, header, rows)


def inputs(results: Results) -> Iterator[Table]:
    rows = results.rows.filter(pl.col("model").is_not_null() | (pl.col("model").count().over("task", "language") == 0))
    distinct = pl.col("id").filter
    counts = rows.group_by("task", "language", "model", maintain_order=True).agg(
        rows=pl.col("id").n_unique(),
        empty=distinct(pl.col("prediction").is_null()).n_unique(),
        in_pool=distinct("in_pool").n_unique(),
        shortened=distinct("shortened").n_unique(),
        unknown=pl.col("unknown_rate").max(),
    )
    note = (
        "Empty rows get no prediction. A row that is also in the pool never uses its own copy. Shortened counts the "
        "rows with a prompt that was cut to fit the model."
    )
    header = ["task", "language", "model", "rows", "empty", "also in the pool", "shortened", "unknown tokens, %"]
    entries = [
        [task, language, results.model_names.get(model, ""), *middle, Number.percent(unknown)]
        for task, language, model, *middle, unknown in counts.rows()
    ]
    if entries:
        yield Table("inputs", "Rows and tokens", note, header, entries)
