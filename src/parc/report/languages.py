"""Accuracy against language similarity and Wikipedia size."""

from collections.abc import Iterator, Sequence

import polars as pl

from parc.analysis.permutation import MOST_ENUMERATED
from parc.analysis.statistics import correlations
from parc.datasets.languages import canonical_code, find
from parc.report.results import Results, published_analyses
from parc.report.table import Entry, Number, Table

FACTORS = {"sim": "similarity", "source_wikisize": "source WikiSize", "target_wikisize": "target WikiSize"}
FEATURES = ["syntax", "phonology", "inventory", "family", "geography"]
KINDS, COEFFICIENTS = ("spearman", "pearson"), ["Spearman", "p (Spearman)", "Pearson", "p (Pearson)"]
P_NOTE = f"p is from a two-sided permutation test, exact for up to {MOST_ENUMERATED} points."
PAPER_PAIRS = 50  # the scaling depends on the pairs, so other sets of them do not compare with the paper's


def points(results: Results, similarity: pl.DataFrame) -> pl.DataFrame:
    """One row for each pair of different languages and each `line`: a series, over its sources."""
    cells = results.cells.join(
        _different(similarity), left_on=["source", "language"], right_on=["source", "target"], maintain_order="left"
    )
    names = [f"{one['task']}, {results.name(one, without=['source'])}" for one in cells.to_dicts()]
    return cells.with_columns(line=pl.Series(names, dtype=pl.String))


def _different(pairs: pl.DataFrame) -> pl.DataFrame:
    """A language against itself is no transfer, and as an outlier it would decide every correlation."""
    differs = [canonical_code(source) != canonical_code(target) for source, target in pairs["source", "target"].rows()]
    return pairs.filter(pl.Series(differs, dtype=pl.Boolean))


def coefficients(test: dict[str, float], published: Sequence[float | None] = (None, None)) -> list[Entry]:
    entries: list[Entry] = [int(test["n"])]
    for kind, theirs in zip(KINDS, published, strict=True):
        entries += [Number(test[kind], theirs, 2), Number.p(test[f"{kind}_p"])]
    return entries


def language_tables(similarity: pl.DataFrame, found: pl.DataFrame) -> Iterator[Table]:
    paper = published_analyses() if len(_different(similarity)) == PAPER_PAIRS else {}
    rows: list[list[Entry]] = []
    for (line,), group in found.group_by("line", maintain_order=True):
        method = group["method"][0] if group["published"].count() else None
        for factor, name in FACTORS.items():
            if test := correlations(group, factor, "accuracy"):
                published = [paper.get(f"{kind} {method} {factor}") for kind in KINDS]
                rows.append([str(line), name, *coefficients(test, published)])
    if rows:
        header = ["method", "accuracy against", "pairs", *COEFFICIENTS]
        note = (
            f"Over pairs of a source and a different target language. {P_NOTE} It takes the pairs as independent, so "
            "with several sources it is too small. WikiSize is log2 of a Wikipedia's size in MB."
        )
        yield Table("correlations", "What accuracy goes with", note, header, rows)
    rows = [
        [*(language.name if (language := find(one[side])) else one[side] for side in ("source", "target"))]
        + [
            *(Number(one[name]) for name in FEATURES),
            Number(one["sim"], paper.get(f"sim {one['source']}-{one['target']}")),
        ]
        + [one["source_wikisize"], one["target_wikisize"]]
        for one in similarity.to_dicts()
    ]
    note = (
        "Cosines of lang2vec's features, each scaled from 0 to 100 over the pairs of different languages. Similarity "
        "is their mean."
    )
    yield Table("similarity", "Language similarity", note, ["source", "target", *FEATURES, *FACTORS.values()], rows)
