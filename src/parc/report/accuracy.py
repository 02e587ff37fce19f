"""The tables of accuracy, in the paper's shapes, and of the differences between methods."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import polars as pl

from parc.analysis.statistics import paired_test
from parc.report.results import ExperimentResults
from parc.report.table import Entry, Number, ReportTable

WIDEST = 24  # languages side by side


def answers(results: ExperimentResults) -> list[dict[str, Any]]:
    """For each task: the best method, and the next."""
    found = []
    for task in results.tasks:
        ranked = results.best(task).to_dicts()
        if ranked:
            found.append(ranked[0] | {"next": ranked[1] if len(ranked) > 1 else None})
    return found


def settings_note(results: ExperimentResults, task: str) -> str:
    settings = results.describe(results.usual[task])
    return f"{task}: {', '.join(settings)}." if settings else ""


def overview(results: ExperimentResults) -> Iterator[ReportTable]:
    tasks = results.means["task"].unique(maintain_order=True).to_list()
    if len(tasks) < 2:
        return
    rows: list[list[Entry]] = []
    for (name,), group in results.means.group_by("name", maintain_order=True):
        by_task = {one["task"]: _accuracy(one) for one in group.to_dicts()}
        mean = None
        if len(by_task) == len(tasks):
            mean = Number.percent(_mean_if_complete(group["accuracy"]), _mean_if_complete(group["published"]))
        rows.append([str(name), *map(by_task.get, tasks), mean])
    settings = " ".join(settings_note(results, task) for task in tasks)
    note = f"Mean accuracy over the target languages, in percent. Unless a row says otherwise: {settings}"
    yield ReportTable("overview", "All tasks", note, ["method", *tasks, "mean"], rows)


def by_language(results: ExperimentResults) -> Iterator[ReportTable]:
    for cells in results.cells.partition_by("task", maintain_order=True):
        task = cells["task"][0]
        languages = cells["language"].unique(maintain_order=True).to_list()
        accuracies = {(cell["series"], cell["language"]): _accuracy(cell) for cell in cells.to_dicts()}
        rows: list[list[Entry]] = []
        for mean in results.means.filter(task=task).to_dicts():
            each_language = [accuracies.get((mean["series"], language)) for language in languages]
            rows.append([mean["name"], *each_language, _accuracy(mean)])
        note = f"Accuracy in percent. {settings_note(results, task)}"
        targets = results.targets(task)
        left_out = [language for language in languages if language not in targets]
        if len(left_out) > max(WIDEST, len(targets)):
            note += f" The mean is over {len(targets)} of the {len(languages)} languages: {', '.join(targets)}."
        elif left_out:
            note += f" The mean leaves out {', '.join(left_out)}."
        table = ReportTable(f"{task}-languages", f"{task}, by language", note, ["method", *languages, "mean"], rows)
        yield table.transposed("language") if len(languages) > WIDEST else table


def details(results: ExperimentResults) -> Iterator[ReportTable]:
    header = ["method", "rows", "accuracy", "95% from", "to", "macro F1", "copied", "calibration error"]
    note = (
        "Means over the target languages, in percent. Copied is how often the prediction is simply the label in the "
        "first context."
    )
    for (task,), means in results.means.group_by("task", maintain_order=True):
        rows: list[list[Entry]] = []
        for mean in means.to_dicts():
            shares = [mean[name] for name in ("ci_low", "ci_high", "macro_f1", "copied", "calibration_error")]
            rows.append([mean["name"], mean["n"], _accuracy(mean), *map(Number.percent, shares)])
        yield ReportTable(f"{task}-means", f"{task}, means and intervals", note, header, rows)


def paired_tests(results: ExperimentResults) -> Iterator[ReportTable]:
    note = (
        "Each method at its best setting, on the rows that both scored. Languages weigh equally, and seeds are "
        "averaged. p is from a two-sided sign-flip test of the difference, in which a row and its translations flip "
        "together (for one language and seed, McNemar's exact test). It is uncorrected for the number of comparisons."
    )
    for task in results.tasks:
        best = [(name, results.rows_of(series)) for name, series in results.best(task)["name", "series"].rows()]
        rows: list[list[Entry]] = []
        for (first, first_rows), (second, second_rows) in combinations(best, 2):
            if test := paired_test(first_rows, second_rows):
                rows.append([first, second, test.rows, Number.percent(test.first - test.second), Number.p(test.p)])
        if rows:
            header = ["method", "against", "rows", "difference", "p"]
            yield ReportTable(f"{task}-paired", f"{task}, paired tests", note, header, rows)


def unlabelled(results: ExperimentResults) -> Iterator[ReportTable]:
    rows = results.rows.filter(pl.col("label").count().over("task", "language") == 0).drop_nulls("prediction")
    seed = pl.col("seed")
    rows = rows.filter(seed.eq_missing(seed.min().over("series", "language")))
    counts = rows.group_by("task", "language", "series", "prediction").len().sort("series", "language", "prediction")
    if counts.is_empty():
        return
    named = counts.join(results.series["series", "name"], on="series", maintain_order="left")
    note = (
        "These test sets have no labels, so no metrics. Of several seeds, the lowest is counted. Each row's "
        "prediction is in predictions.parquet."
    )
    header = ["task", "language", "method", "prediction", "rows"]
    entries = named["task", "language", "name", "prediction", "len"].rows()
    yield ReportTable("predicted", "Predicted labels", note, header, entries)


def _accuracy(row: dict[str, Any]) -> Number:
    return Number.percent(row["accuracy"], row["published"])


def _mean_if_complete(values: pl.Series) -> float | None:
    return None if values.null_count() else float(values.to_numpy().mean())
