"""The data behind the browser of tagged sentences."""

from typing import Any

import polars as pl

from parc.datasets.words.entities import entities_in
from parc.datasets.words.sentences import ENTITIES, PARSE, UNKNOWN, unspaced
from parc.datasets.words.trees import arc_in
from parc.report import browsing
from parc.report.results import ExperimentResults
from parc.tasks.words.base import WordTask

MOST_TAGGINGS = 6000  # of a sentence by a series
MOST_A_LANGUAGE = 30
LONGEST_SHOWN = 60  # words

Mark = tuple[int, int, str]  # a first word, the one after the last, and what is said of them


def sentences(results: ExperimentResults) -> dict[str, Any]:
    is_on_words = pl.col("task").is_in(list(results.on_words))
    runs = results.predictions.first_runs.filter(is_on_words)
    each = max(2, min(MOST_A_LANGUAGE, MOST_TAGGINGS // max(1, len(runs))))
    is_short = pl.col("prediction").str.count_matches(" ") < LONGEST_SHOWN  # it has a tag for each word
    chosen = browsing.sample(browsing.candidates(results.predictions, runs, each, is_short), each)
    right = [_count_right(results, run) for run in runs.to_dicts()]
    totals = browsing.totals(runs.with_columns(right=pl.Series(right, dtype=pl.UInt32)))
    seeded = browsing.with_several_seeds(results.predictions)
    series = results.series.filter(is_on_words).select("task", "name", id="series").to_dicts()
    found = [_sentence(results.on_words[row["task"]], row) for row in chosen.to_dicts()]
    return {
        "series": [one | {"totals": totals[one["id"]], "hasSeeds": one["id"] in seeded} for one in series],
        "sentences": browsing.within_budget(found, chosen["place"]),
        "languages": browsing.languages(chosen["language"]),
        "longest": LONGEST_SHOWN,
    }


def _count_right(results: ExperimentResults, run: dict[str, Any]) -> int:
    rows = results.predictions.scored(run["series"]).filter(run=run["run"])
    return sum(_is_right(results.on_words[run["task"]], *row) for row in rows["label", "prediction"].rows())


def _is_right(task: WordTask, label: str, prediction: str) -> bool:
    gold, guessed = task.compared(label, prediction)
    return gold == guessed


def _sentence(task: WordTask, row: dict[str, Any]) -> dict[str, Any]:
    predicted = dict(zip(row["series"], row["prediction"], strict=True))
    label = row["label"]
    return {
        "task": row["task"],
        "language": row["language"],
        "id": row["id"],
        "words": unspaced(row["text"]),
        "gold": label and _marks(task.kind, label),
        "predicted": {series: _marks(task.kind, tags) for series, tags in predicted.items()},
        "right": [series for series, tags in predicted.items() if label and _is_right(task, label, tags)],
    }


def _marks(kind: str, label: str) -> list[Mark]:
    tags = unspaced(label)
    if kind == ENTITIES:
        return list(entities_in(tags))
    return [(at, at + 1, _arc(tag) if kind == PARSE else tag) for at, tag in enumerate(tags) if tag != UNKNOWN]


def _arc(tag: str) -> str:
    arc = arc_in(tag)
    return f"{arc.relation} of {arc.head}" if arc.head else arc.relation
