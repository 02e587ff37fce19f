"""The analyses of encoders, as tables and figures."""

import re
from collections.abc import Iterator

import polars as pl
from matplotlib.figure import Figure as Canvas

from parc.analysis.statistics import correlations
from parc.datasets.languages import canonical_code, find
from parc.report.drawing import DASHES, Figure, panels, trend
from parc.report.language_names import LanguageCode
from parc.report.languages import COEFFICIENTS, P_NOTE, coefficients
from parc.report.point_names import NAMES_NOTE, name_points
from parc.report.results import ExperimentResults, capitalised
from parc.report.table import Entry, Number, ReportTable

FACTORS = {
    "type_overlap": "type overlap, %",
    "token_overlap": "token overlap, %",
    "unknown_rate": "unknown tokens, %",
    "subwords_per_word": "subwords a word",
    "wikisize": "WikiSize",
}
LAYERED = {
    "Language ID": {"language_id": "language ID"},
    "Linear CKA": {"cka": "CKA", "cka_shuffled": "CKA, shuffled"},
    "Translation retrieval": {
        "retrieval": "as it is",
        "retrieval_centred": "centred",
        "retrieval_procrustes": "Procrustes",
    },
    "Word retrieval": {"word_retrieval": "words"},
}


def encoder_parts(results: ExperimentResults, measures: pl.DataFrame) -> Iterator[ReportTable | Figure]:
    shares = pl.col("measure") != "subwords_per_word"
    measures = measures.with_columns(value=pl.col("value") * pl.when(shares).then(100).otherwise(1))
    for number, ((task, model), found) in enumerate(measures.group_by("task", "model", maintain_order=True), 1):
        title = f"{task}, {results.short_names[str(model)]}"
        name = re.sub(r"[^\w+-]+", "-", f"{title}-{number}")
        yield from _vocabulary(results, found.filter(pl.col("layer").is_null()), name, title)
        yield from _layers(found.drop_nulls("layer"), name, title)


def _vocabulary(
    results: ExperimentResults, found: pl.DataFrame, name: str, title: str
) -> Iterator[ReportTable | Figure]:
    task, model = found["task", "model"].row(0)
    measure = results.measure(task).name
    uses = pl.col("series").is_in([series for series, needs in results.needs.items() if needs.models[:1] == [model]])
    best = results.means.filter(uses, task=task).sort("score", descending=True, maintain_order=True).head(1)
    cells = results.cells.join(best, on="series", how="semi").select("language", pl.col("score") * 100)
    table = found.pivot("measure", index="language", values="value")
    table = table.join(cells, on="language", how="left", maintain_order="left")
    sizes = [listed.wikisize if (listed := find(language)) else None for language in table["language"]]
    table = table.with_columns(wikisize=pl.Series(sizes, dtype=pl.Int64))
    factors = {factor: wording for factor, wording in FACTORS.items() if factor in table.columns}
    method = f" {capitalised(measure)} is that of {best['name'][0]}." if len(best) else ""
    rows: list[list[Entry]] = [
        [LanguageCode(language), *(one if isinstance(one, int) else Number(one) for one in rest)]
        for language, *rest in table.select("language", *factors, "score").rows()
    ]
    note = (
        "Overlap is the share of the test set's subwords that the pool has too, bar the unknown token. A word is "
        f"what stands between spaces. WikiSize is log2 of the Wikipedia's size in MB, where it is known.{method}"
    )
    yield ReportTable(
        f"{name}-subwords", f"{title}: subwords", note, ["language", *factors.values(), f"{measure}, %"], rows
    )

    if best.is_empty():
        return
    # The pool that the method used need not be the one that overlap is measured with.
    sources = {canonical_code(source or "en") for source in (best["source"][0], found["source"][0])}
    is_target = [canonical_code(language) not in sources for language in table["language"]]
    table = table.filter(pl.Series(is_target)).drop_nulls("score")
    tests = {wording: test for factor, wording in factors.items() if (test := correlations(table, factor, "score"))}
    if not tests:
        return
    rows = [[wording, *coefficients(test)] for wording, test in tests.items()]
    header = [f"{measure} against", "languages", *COEFFICIENTS]
    note = f"Over the languages other than the pool's. {P_NOTE}{method}"
    yield ReportTable(f"{name}-correlations", f"{title}: what {measure} goes with", note, header, rows)
    caption = f"{title}: each language's {measure}, with least-squares lines.{method} {NAMES_NOTE}"
    yield Figure(f"{name}-subwords", caption, _score_against(factors, table, measure))


def _score_against(factors: dict[str, str], table: pl.DataFrame, measure: str) -> Canvas:
    canvas, all_axes = panels(len(factors), 3.3, 2.7)
    for axes, (factor, wording) in zip(all_axes, factors.items(), strict=True):
        known = table.drop_nulls(factor)
        axes.scatter(known[factor], known["score"], s=14)
        trend(axes, known[factor], known["score"])
        name_points(axes, known.select(pl.col("language").map_elements(canonical_code, pl.String), factor, "score"))
        axes.set(xlabel=wording, ylabel=f"{measure}, %")
    return canvas


def _layers(found: pl.DataFrame, name: str, title: str) -> Iterator[ReportTable | Figure]:
    if found.is_empty():
        return
    means = found.pivot("measure", index="layer", values="value", aggregate_function="mean").sort("layer")
    groups = {group: lines for group, lines in LAYERED.items() if lines.keys() <= set(means.columns)}
    columns = {measure: wording for lines in groups.values() for measure, wording in lines.items()}
    header = [f"retrieval, {wording}" if "retrieval" in measure else wording for measure, wording in columns.items()]
    note = (
        "From each layer's mean state, on a scale of 0 to 100; layer 0 is the embeddings. Language ID is a linear "
        "classifier's accuracy on held-out sentences. The rest compare each language with English, and are averaged: "
        "CKA for true and for shuffled pairs, and how often a sentence's nearest is its translation, on pairs that "
        "neither the centres nor the rotation were fitted to."
    )
    if "word_retrieval" in columns:
        note += " Words are paired by the sentences that they occur in, read one by one, and centred."
    rows = [[layer, *map(Number, rest)] for layer, *rest in means.select("layer", *columns).rows()]
    yield ReportTable(f"{name}-layers", f"{title}: layers", note, ["layer", *header], rows)
    canvas, all_axes = panels(len(groups), 3.3, 2.7)
    for axes, (group, lines) in zip(all_axes, groups.items(), strict=True):
        for dash, (measure, wording) in zip(DASHES, lines.items(), strict=False):
            axes.plot(means["layer"], means[measure], linestyle=dash, marker="o", markersize=3, label=wording)
        axes.set(title=group, xlabel="layer", ylabel="%", ylim=(0, 103), xticks=means["layer"][:: 1 + len(means) // 8])
        if len(lines) > 1:
            axes.legend(frameon=False)
    yield Figure(f"{name}-layers", f"{title}: the table above, by layer.", canvas)
