"""The tables of accuracy, in the paper's shapes, and of the differences between methods."""

from collections.abc import Iterator
from itertools import combinations

import polars as pl

from parc.analysis.statistics import paired_test
from parc.report.results import Results
from parc.report.table import Entry, Number, Table

WIDEST = 24  # languages side by side


def settings_note(results: Results, task: str) -> str:
    settings = results.describe(results.usual[task])
    return f"{task}: {', '.join(settings)}." if settings else ""


def overview(results: Results) -> Iterator[Table]:
    tasks = results.means["task"].unique(maintain_order=True).to_list()
    rows: list[list[Entry]] = []
    for (name,), group in results.means.group_by("name", maintain_order=True):
        found = {one["task"]: Number.percent(one["accuracy"], one["published"]) for one in group.to_dicts()}
        mean = [
            None if column.null_count() else float(column.to_numpy().mean())
            for column in group["accuracy", "published"]
        ]
        rows.append([str(name), *map(found.get, tasks), Number.percent(*mean) if len(found) == len(tasks) else None])
    if len(tasks) > 1:
        note = " ".join(
            ["Mean accuracy over the target languages, in percent. Unless a row says otherwise:"]
            + [settings_note(results, task) for task in tasks]
        )
        yield Table("overview", "All tasks", note, ["method", *tasks, "mean"], rows)


def by_language(results: Results) -> Iterator[Table]:
    for (task,), cells in results.cells.group_by("task", maintain_order=True):
        languages = cells["language"].unique(maintain_order=True).to_list()
        found = {
            (s, name): Number.percent(*rest)
            for s, name, *rest in cells["series", "language", "accuracy", "published"].rows()
        }
        rows: list[list[Entry]] = [
            [one["name"], *(found.get((one["series"], language)) for language in languages)]
            + [Number.percent(one["accuracy"], one["published"])]
            for one in results.means.filter(task=task).to_dicts()
        ]
        left_out = [language for language in languages if language not in results.targets(str(task))]
        note = f"Accuracy in percent. {settings_note(results, str(task))}"
        note += f" The mean leaves out {', '.join(left_out)}." if left_out else ""
        table = Table(f"{task}-languages", f"{task}, by language", note, ["method", *languages, "mean"], rows)
        yield table.transposed("language") if len(languages) > WIDEST else table


def details(results: Results) -> Iterator[Table]:
    header = ["method", "rows", "accuracy", "95% from", "to", "macro F1", "copied", "calibration error"]
    note = (
        "Means over the target languages, in percent. Copied is how often the prediction is simply the label in the "
        "first context."
    )
    for (task,), means in results.means.group_by("task", maintain_order=True):
        rows = [
            [one["name"], one["n"], Number.percent(one["accuracy"], one["published"])]
            + [Number.percent(one[name]) for name in ("ci_low", "ci_high", "macro_f1", "copied", "calibration_error")]
            for one in means.to_dicts()
        ]
        yield Table(f"{task}-means", f"{task}, means and intervals", note, header, rows)


def paired_tests(results: Results) -> Iterator[Table]:
    note = (
        "Each method at its best setting, on the rows that both scored. Languages weigh equally, and seeds are "
        "averaged. p is from a two-sided sign-flip test of the difference, in which a row and its translations flip "
        "together (for one language and seed, McNemar's exact test). It is uncorrected for the number of comparisons."
    )
    for task in results.tasks:
        best = [(name, results.rows_of(series)) for name, series in results.best(task)["name", "series"].rows()]
        rows: list[list[Entry]] = [
            [first, second, test.rows, Number.percent(test.first - test.second), Number.p(test.p)]
            for (first, ours), (second, theirs) in combinations(best, 2)
            if (test := paired_test(ours, theirs))
        ]
        if rows:
            header = ["method", "against", "rows", "difference", "p"]
            yield Table(f"{task}-paired", f"{task}, paired tests", note, header, rows)


def unlabelled(results: Results) -> Iterator[Table]:
    rows = results.rows.filter(pl.col("label").count().over("task", "language") == 0).drop_nulls("prediction")
    seed = pl.col("seed")
    rows = rows.filter(seed.eq_missing(seed.min().over("series", "language")))
    counts = rows.group_by("task", "language", "series", "prediction").len().sort("series", "language", "prediction")
    if len(counts):
        named = counts.join(results.series["series", "name"], on="series", maintain_order="left")
        note = (
            "These test sets have no labels, so no metrics. Of several seeds, the lowest is counted. Each row's "
            "prediction is in predictions.parquet."
        )
        header = ["task", "language", "method", "prediction", "rows"]
        yield Table(
            "predicted", "Predicted labels", note, header, named["task", "language", "name", "prediction", "len"].rows()
        )
