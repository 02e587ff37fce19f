"""The tables of scores, in the paper's shapes, and of the differences between methods."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import polars as pl

from parc.datasets.label_sets import SEPARATOR
from parc.report.credits import few_targets_note, settings_note
from parc.report.language_names import LanguageCode, name_and_code
from parc.report.results import NO_LABEL, YES_TO_ALL, ExperimentResults, capitalised
from parc.report.table import Entry, Number, ReportTable, with_best_in

WIDEST = 24  # languages side by side


def overview(results: ExperimentResults) -> Iterator[ReportTable]:
    tasks = results.means["task"].unique(maintain_order=True).to_list()
    if len(tasks) < 2:
        return
    measures = {task: results.measure(task).name for task in tasks}
    is_one_measure = len(set(measures.values())) == 1
    rows: list[list[Entry]] = []
    for (name,), group in results.means.group_by("name", maintain_order=True):
        by_task = {one["task"]: _mean(one) for one in group.to_dicts()}
        mean = None
        if is_one_measure and len(by_task) == len(tasks):
            mean = Number.percent(_mean_if_complete(group["score"]), _mean_if_complete(group["published"]))
        rows.append([str(name), *map(by_task.get, tasks), mean])
    note = f"Mean {results.measure_name(tasks)} over the target languages, in percent."
    note = " ".join(filter(None, [note, *(few_targets_note(results, task) for task in tasks)]))
    note += f" {settings_note(results, tasks)}"
    titles = tasks if is_one_measure else [f"{task}, {measure}" for task, measure in measures.items()]
    header = ["method", *titles, "mean"]
    if all(row[-1] is None for row in rows):
        header, rows = header[:-1], [row[:-1] for row in rows]
    yield ReportTable("overview", "All tasks", note, header, with_best_in(rows))


def by_language(results: ExperimentResults) -> Iterator[ReportTable]:
    for cells in results.cells.partition_by("task", maintain_order=True):
        task = cells["task"][0]
        languages = cells["language"].unique(maintain_order=True).to_list()
        scores = {(cell["series"], cell["language"]): _score(cell) for cell in cells.to_dicts()}
        rows: list[list[Entry]] = []
        for mean in results.means.filter(task=task).to_dicts():
            each_language = [scores.get((mean["series"], language)) for language in languages]
            rows.append([mean["name"], *each_language, _mean(mean)])
        rows = with_best_in(rows)
        targets = results.targets(task)
        if task in results.multi_label:
            rows.append(_yes_to_all(cells, targets))
        note = f"{capitalised(results.measure(task).name)} in percent. {settings_note(results, [task])}".strip()
        left_out = [language for language in languages if language not in targets]
        if few_targets := few_targets_note(results, task):
            note += f" {few_targets}"
        elif left_out:
            note += f" The mean leaves out {', '.join(map(name_and_code, left_out))}."
        header = ["method", *map(LanguageCode, languages), "mean"]
        table = ReportTable(f"{task}-languages", f"{task}, by language", note, header, rows)
        yield table.transposed("language") if len(languages) > WIDEST else table


def details(results: ExperimentResults) -> Iterator[ReportTable]:
    """Of the tasks with one label a row."""
    header = ["method", "rows", "accuracy", "95% from", "to", "macro F1", "copied", "calibration error"]
    note = (
        "Means over the target languages, in percent. Copied is how often the prediction is simply the label in the "
        "first context."
    )
    for (task,), means in results.means.group_by("task", maintain_order=True):
        if task in results.multi_label or task in results.on_words:
            continue
        rows: list[list[Entry]] = []
        for mean in means.to_dicts():
            shares = [mean[name] for name in ("ci_low", "ci_high", "macro_f1", "copied", "calibration_error")]
            rows.append([mean["name"], mean["n"], _score(mean), *map(Number.percent, shares)])
        its_note = f"{note} {few_targets_note(results, str(task))}"
        yield ReportTable(f"{task}-means", f"{task}, means and intervals", its_note, header, with_best_in(rows, 2))


def paired_tests(results: ExperimentResults) -> Iterator[ReportTable]:
    for task in results.tasks:
        measure = results.measure(task)
        note = (
            "Each method at its best setting, on the rows that both scored. Languages weigh equally, and seeds are "
            f"averaged. p is from {measure.test}. It is uncorrected for the number of comparisons. "
            f"{few_targets_note(results, task)}"
        )
        best = results.best(task)["name", "series"].rows()
        rows: list[list[Entry]] = []
        for (first, first_series), (second, second_series) in combinations(best, 2):
            if test := results.paired_test(task, first_series, second_series):
                rows.append([first, second, test.rows, Number.percent(test.first - test.second), Number.p(test.p)])
        if rows:
            header = ["method", "against", "rows", "difference", "p"]
            yield ReportTable(f"{task}-paired", f"{task}, paired tests", note, header, rows)


def unlabelled(results: ExperimentResults) -> Iterator[ReportTable]:
    has_no_labels = pl.col("scored").sum().over("task", "language") == 0
    runs = results.predictions.first_runs.filter(has_no_labels, ~pl.col("task").is_in(list(results.on_words)))
    keys = ["task", "language", "series", "prediction"]
    batches = results.predictions.batches(["prediction"], runs)
    counts = pl.concat(batch.drop_nulls("prediction").group_by(keys).len() for batch in batches)
    if results.multi_label:  # a row counts for each of its labels
        has_sets = pl.col("task").is_in(list(results.multi_label))
        labels = pl.col("prediction").replace("", NO_LABEL).str.split(SEPARATOR)
        of_sets = counts.filter(has_sets).with_columns(labels).explode("prediction")
        counts = pl.concat([counts.filter(~has_sets), of_sets])
    counts = counts.group_by(keys).sum().sort("series", "language", "prediction")
    if counts.is_empty():
        return
    named = counts.join(results.series["series", "name"], on="series", maintain_order="left")
    note = (
        "These test sets have no labels, so no metrics. Of several seeds, the lowest is counted. Each row's "
        "prediction is in predictions.parquet."
    )
    header = ["task", "language", "method", "prediction", "rows"]
    found = named["task", "language", "name", "prediction", "len"].rows()
    entries = [[task, LanguageCode(language), *rest] for task, language, *rest in found]
    yield ReportTable("predicted", "Predicted labels", note, header, entries)


def _yes_to_all(cells: pl.DataFrame, targets: list[str]) -> list[Entry]:
    """Series differ in it only if they were run on different samples."""
    score = pl.col("yes_to_all_macro_f1")
    languages = cells.group_by("language", maintain_order=True).agg(score.mean())
    mean = languages.filter(pl.col("language").is_in(targets)).select(score.mean()).item()
    return [YES_TO_ALL, *map(Number.percent, languages["yes_to_all_macro_f1"]), Number.percent(mean)]


def _score(row: dict[str, Any]) -> Number:
    return Number.percent(row["score"], row["published"])


def _mean(row: dict[str, Any]) -> Number:
    return _score(row).within(row["ci_low"], row["ci_high"])


def _mean_if_complete(values: pl.Series) -> float | None:
    return None if values.null_count() else float(values.to_numpy().mean())
