"""The data behind the browser of tagged sentences."""

from typing import Any

import polars as pl

from parc.datasets.languages import canonical_code
from parc.datasets.words.entities import entities_in
from parc.datasets.words.sentences import ENTITIES, PARSE, UNKNOWN, unspaced
from parc.datasets.words.trees import arc_in
from parc.report.results import ExperimentResults

MOST_TAGGINGS = 6000  # of a sentence by a series
MOST_A_LANGUAGE = 30
LONGEST_SHOWN = 60  # words

Mark = tuple[int, int, str]  # a first word, the one after the last, and what is said of them


def sentences(results: ExperimentResults) -> dict[str, Any]:
    """Of several seeds, the lowest is shown."""
    seed = pl.col("seed")
    rows = results.rows.filter(pl.col("task").is_in(list(results.on_words))).drop_nulls("prediction")
    rows = rows.filter(seed.eq_missing(seed.min().over("series", "language")))
    rows = rows.filter(pl.col("text").str.count_matches(" ") < LONGEST_SHOWN)
    cells = max(1, rows["series", "language"].n_unique() if len(rows) else 0)
    chosen = (
        rows.group_by("task", "language", "id", maintain_order=True)
        .agg(pl.col("text", "label").first(), "series", "prediction")
        .sort(-pl.col("series").list.len().cast(pl.Int64), pl.col("id").hash())
        .group_by("task", "language", maintain_order=True)
        .head(max(2, min(MOST_A_LANGUAGE, MOST_TAGGINGS // cells)))
        .sort("task", "language", maintain_order=True)
    )
    series = results.series.filter(pl.col("task").is_in(list(results.on_words)))
    return {
        "series": series.select("task", "name", id="series").to_dicts(),
        "sentences": [_sentence(results.on_words[row["task"]].kind, row) for row in chosen.to_dicts()],
    }


def _sentence(kind: str, row: dict[str, Any]) -> dict[str, Any]:
    words = unspaced(row["text"])
    return {
        "task": row["task"],
        "language": row["language"],
        "lang": canonical_code(row["language"]),
        "id": row["id"],
        "words": words,
        "gold": row["label"] and _marks(kind, row["label"]),
        "predicted": {
            series: _marks(kind, tags) for series, tags in zip(row["series"], row["prediction"], strict=True)
        },
    }


def _marks(kind: str, label: str) -> list[Mark]:
    tags = unspaced(label)
    if kind == ENTITIES:
        return list(entities_in(tags))
    return [(at, at + 1, _arc(tag) if kind == PARSE else tag) for at, tag in enumerate(tags) if tag != UNKNOWN]


def _arc(tag: str) -> str:
    arc = arc_in(tag)
    return f"{arc.relation} of {arc.head}" if arc.head else arc.relation
