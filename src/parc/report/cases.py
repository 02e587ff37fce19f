"""The data behind the browser of cases: a query, its neighbours, and its prediction at each k."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

import polars as pl

from parc.datasets.languages import canonical_code
from parc.datasets.rows import as_typed, read_table, usable
from parc.report.inputs import Ranking
from parc.report.results import NO_LABEL, ExperimentResults

MOST_CASES = 1200
MOST_A_LANGUAGE = 60
NEIGHBOURS = 3
CHARACTERS = 500
PROMPT = ("model", "pattern", "layout", "weights", "examples", "freeze", "epochs", "batch", "rate")

# By a query's task, language and id, and then by the ranking's name.
NearestRows = dict[tuple[str, str, str], dict[str, list[dict[str, Any]]]]


def cases(results: ExperimentResults, rankings: Sequence[Ranking]) -> dict[str, Any]:
    chosen = _sample(results)
    nearest = _nearest_rows(results, chosen, rankings)
    direct = results.series.filter(method="direct")
    prompt_axes = [*PROMPT, *(axis for axis in results.extra_axes if direct[axis].count())]
    return {
        "series": [_series(results, series, prompt_axes) for series in results.series.to_dicts()],
        "cases": [_case(query, nearest) for query in chosen.sort("task", "language", maintain_order=True).to_dicts()],
    }


def _sample(results: ExperimentResults) -> pl.DataFrame:
    answered = results.whole_text_rows.drop_nulls("prediction")
    sets = answered["task", "language"].n_unique() if len(answered) else 1
    return (
        # Rows that every method scored come first, where samples differ. The hash spreads the rest over the labels.
        answered.group_by("task", "language", "id", maintain_order=True)
        .agg(pl.col("text", "text_b", "label").first(), "series", "prediction")
        .sort(-pl.col("series").list.len().cast(pl.Int64), pl.col("id").hash())
        .group_by("task", "language", maintain_order=True)
        .head(max(2, min(MOST_A_LANGUAGE, MOST_CASES // sets)))
    )


def _case(query: dict[str, Any], nearest: NearestRows) -> dict[str, Any]:
    return {
        "task": query["task"],
        "language": query["language"],
        "id": query["id"],
        "label": _shown(query["label"]),
        "lang": canonical_code(query["language"]),
        "texts": _texts(query),
        "predictions": dict(zip(query["series"], map(_shown, query["prediction"]), strict=True)),
        "neighbours": nearest.get((query["task"], query["language"], query["id"]), {}),
    }


def _series(results: ExperimentResults, series: dict[str, Any], prompt_axes: Sequence[str]) -> dict[str, Any]:
    """The browser shows a series beside the `direct` one that has the same `prompt`."""
    shown = results.with_short_names(series)
    encoder = shown["model"] if series["retriever"] == "pooling" else shown["retriever"]
    return {
        "id": series["series"],
        "task": series["task"],
        "k": series["k"],
        "line": results.name(series, without=["k"]),
        "direct": series["method"] == "direct",
        "prompt": " ".join(str(shown[axis]) for axis in prompt_axes),
        "ranking": _ranking_name(series["source"], encoder, series["alignment"]) if encoder else None,
    }


def _ranking_name(source: str | None, encoder: str, alignment: str | None) -> str:
    return f"{source} {encoder} {alignment or 'none'}"


def _shown(label: str | None) -> str | None:
    return NO_LABEL if label == "" else label


def _texts(row: dict[str, Any]) -> list[str]:
    return [_shortened(text) for text in (row["text"], row["text_b"]) if text]


def _shortened(text: str) -> str:
    return text if len(text) <= CHARACTERS else f"{text[:CHARACTERS]}…"


def _nearest_rows(results: ExperimentResults, chosen: pl.DataFrame, rankings: Sequence[Ranking]) -> NearestRows:
    nearest: NearestRows = defaultdict(dict)
    read_pool = cache(lambda path: as_typed(usable(read_table(path))))
    for ranking in rankings:
        name = _ranking_name(ranking.source, results.short_names[ranking.retriever], ranking.alignment)
        queries = chosen.filter(task=ranking.task, language=ranking.language)
        neighbours = read_table(ranking.neighbours).filter(pl.col("rank") <= NEIGHBOURS)
        neighbours = neighbours.join(queries, on="id", how="semi", maintain_order="left")
        pool_rows = read_pool(ranking.pool)[neighbours["row"]]
        rows = neighbours["id", "similarity"].hstack(pool_rows["text", "text_b", "label"])
        for (query,), group in rows.group_by("id"):
            nearest[ranking.task, ranking.language, str(query)][name] = [
                {"texts": _texts(row), "label": _shown(row["label"]), "similarity": round(row["similarity"], 2)}
                for row in group.to_dicts()
            ]
    return nearest
