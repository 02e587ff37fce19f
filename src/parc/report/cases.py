"""The data behind the browser of cases: a query, its neighbours, and its prediction at each k."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any

import polars as pl

from parc.datasets.languages import canonical_code
from parc.datasets.rows import as_typed, read_table, usable
from parc.report.results import Results

MOST_CASES, MOST_A_LANGUAGE, NEIGHBOURS, CHARACTERS = 1200, 60, 3, 500
PROMPT = ("model", "pattern", "layout", "weights", "examples", "freeze", "epochs", "batch", "rate")


def cases(results: Results, rankings: Sequence[dict[str, Any]]) -> dict[str, Any]:
    answered = results.rows.drop_nulls("prediction")
    sets = answered["task", "language"].n_unique() if len(answered) else 1
    chosen = (
        # Rows that every method scored come first, where samples differ. The hash spreads the rest over the labels.
        answered.group_by("task", "language", "id", maintain_order=True)
        .agg(pl.col("text", "text_b", "label").first(), "series", "prediction")
        .sort(-pl.col("series").list.len().cast(pl.Int64), pl.col("id").hash())
        .group_by("task", "language", maintain_order=True)
        .head(max(2, min(MOST_A_LANGUAGE, MOST_CASES // sets)))
    )
    rankings = [ranking | {"cell": results.with_short_names(ranking["cell"])} for ranking in rankings]
    neighbours = _neighbours(chosen, rankings)
    return {
        "series": [_series(results, one) for one in results.series.to_dicts()],
        "cases": [
            {name: one[name] for name in ("task", "language", "id", "label")}
            | {"lang": canonical_code(one["language"]), "texts": _texts(one)}
            | {"predictions": dict(zip(one["series"], one["prediction"], strict=True))}
            | {"neighbours": neighbours[one["task"], one["language"], one["id"]]}
            for one in chosen.sort("task", "language", maintain_order=True).to_dicts()
        ],
    }


def _series(results: Results, series: dict[str, Any]) -> dict[str, Any]:
    shown = results.with_short_names(series)
    encoder = shown["model"] if series["retriever"] == "pooling" else shown["retriever"]
    return {
        "id": series["series"],
        "task": series["task"],
        "k": series["k"],
        "line": results.name(series, without=["k"]),
        "direct": series["method"] == "direct",
        "prompt": " ".join(str(shown[axis]) for axis in PROMPT),
        "ranking": _ranking(shown, encoder),
    }


def _ranking(cell: dict[str, Any], encoder: str | None) -> str | None:
    return f"{cell['source']} {encoder} {cell['alignment'] or 'none'}" if encoder else None


def _texts(row: dict[str, Any]) -> list[str]:
    return [text[:CHARACTERS] + "…" * (len(text) > CHARACTERS) for text in (row["text"], row["text_b"]) if text]


def _neighbours(chosen: pl.DataFrame, rankings: Sequence[dict[str, Any]]) -> dict[tuple[str, str, str], dict[Any, Any]]:
    found: dict[tuple[str, str, str], dict[Any, Any]] = defaultdict(dict)
    pool_at = cache(lambda path: as_typed(usable(read_table(path))))
    for ranking in rankings:
        cell = ranking["cell"]
        wanted = chosen.filter(task=cell["task"], language=cell["language"])
        near = read_table(ranking["neighbours"]).filter(pl.col("rank") <= NEIGHBOURS)
        near = near.join(wanted, on="id", how="semi", maintain_order="left")
        rows = near["id", "similarity"].hstack(pool_at(ranking["pool"])[near["row"]]["text", "text_b", "label"])
        for (name,), group in rows.group_by("id"):
            found[cell["task"], cell["language"], str(name)][_ranking(cell, cell["retriever"])] = [
                {"texts": _texts(one), "label": one["label"], "similarity": round(one["similarity"], 2)}
                for one in group.to_dicts()
            ]
    return found
