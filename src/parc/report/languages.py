"""Scores against language similarity and Wikipedia size."""

from collections.abc import Iterator

import polars as pl

from parc.analysis.permutation import MOST_ENUMERATED
from parc.analysis.statistics import Correlation, correlations
from parc.datasets.languages import canonical_code
from parc.report.language_names import language_name
from parc.report.results import ExperimentResults, published_analyses
from parc.report.table import Entry, Number, ReportTable

FACTORS = {"sim": "similarity", "source_wikisize": "source WikiSize", "target_wikisize": "target WikiSize"}
FEATURES = ["syntax", "phonology", "inventory", "family", "geography"]
COEFFICIENTS = ["Spearman", "p (Spearman)", "Pearson", "p (Pearson)"]
P_NOTE = f"p is from a two-sided permutation test, exact for up to {MOST_ENUMERATED} points."
PAPER_PAIRS = 50  # the scaling depends on the pairs, so other sets of them do not compare with the paper's


def points(results: ExperimentResults, similarity: pl.DataFrame) -> pl.DataFrame:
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


def coefficients(
    test: Correlation, published_spearman: float | None = None, published_pearson: float | None = None
) -> list[Entry]:
    return [
        test.points,
        Number(test.spearman, published_spearman, digits=2),
        Number.p(test.spearman_p),
        Number(test.pearson, published_pearson, digits=2),
        Number.p(test.pearson_p),
    ]


def language_tables(similarity: pl.DataFrame, pairs: pl.DataFrame, measure: str) -> Iterator[ReportTable]:
    paper = published_analyses() if len(_different(similarity)) == PAPER_PAIRS else {}
    yield from _correlation_table(pairs, paper, measure)
    yield _similarity_table(similarity, paper)


def _correlation_table(pairs: pl.DataFrame, paper: dict[str, float], measure: str) -> Iterator[ReportTable]:
    rows: list[list[Entry]] = []
    for (line,), group in pairs.group_by("line", maintain_order=True):
        is_the_papers = len(group) == PAPER_PAIRS and group["published"].count() > 0
        method = group["method"][0] if is_the_papers else None
        for factor, name in FACTORS.items():
            if test := correlations(group, factor, "score"):
                spearman = paper.get(f"spearman {method} {factor}")
                pearson = paper.get(f"pearson {method} {factor}")
                rows.append([str(line), name, *coefficients(test, spearman, pearson)])
    if rows:
        header = ["method", f"{measure} against", "pairs", *COEFFICIENTS]
        note = (
            f"Over pairs of a source and a different target language. {P_NOTE} It takes the pairs as independent, so "
            "with several sources it is too small. WikiSize is log2 of a Wikipedia's size in MB."
        )
        yield ReportTable("correlations", f"What {measure} goes with", note, header, rows)


def _similarity_table(similarity: pl.DataFrame, paper: dict[str, float]) -> ReportTable:
    rows: list[list[Entry]] = []
    for pair in similarity.to_dicts():
        names = [language_name(pair["source"]), language_name(pair["target"])]
        features = [Number(pair[feature]) for feature in FEATURES]
        mean = Number(pair["sim"], paper.get(f"sim {pair['source']}-{pair['target']}"))
        rows.append([*names, *features, mean, pair["source_wikisize"], pair["target_wikisize"]])
    note = (
        "Cosines of lang2vec's features, each scaled from 0 to 100 over the pairs of different languages. Similarity "
        "is their mean."
    )
    header = ["source", "target", *FEATURES, *FACTORS.values()]
    return ReportTable("similarity", "Language similarity", note, header, rows)
