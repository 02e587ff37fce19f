"""Steps from one TrainingData to another. The fine-tuning methods are presets of them."""

from collections.abc import Callable
from dataclasses import replace

import polars as pl

from parc.datasets.rows import sample
from parc.errors import ParcError
from parc.methods.data import TrainingData, text_order, translating_none_of

HELD_OUT_SHARE = 0.1
MOST_HELD_OUT = 500


def split_pool(data: TrainingData, examples: int | None, label_sets: bool = False) -> TrainingData:
    """Hold out a stratified share of the pool, and keep a stratified sample of the rest.

    Which rows depends on neither the seed nor the file's order.
    """
    rows = data.pool[text_order(data.pool)].with_row_index("position")
    size = min(MOST_HELD_OUT, int(HELD_OUT_SHARE * len(rows)))
    held_out = sample(rows, size, "held out", by="position", label_sets=label_sets)
    rest = rows.join(held_out, on="position", how="anti", maintain_order="left")
    kept = sample(rest, examples, "examples", by="position", label_sets=label_sets).drop("position")
    # The translations of all other rows go too, so that no checkpoint is chosen on what it has seen.
    silver = translating_none_of(data.silver, data.pool.join(kept, on="id", how="anti"))
    return replace(data, pool=kept, held_out=held_out.drop("position"), silver=silver)


def project_labels(data: TrainingData) -> TrainingData:
    """Add the silver rows to the pool. A translation with no label of its own takes that of its source."""
    sources = data.pool.select(source_id="id", source_label="label")
    silver = _silver_in_order(data).join(sources, on="source_id", how="left", maintain_order="left")
    labelled = silver.with_columns(label=pl.coalesce("label", "source_label")).drop("source_label").drop_nulls("label")
    if labelled.is_empty():
        raise ParcError("The silver rows have no labels. Add them, or say that the rows are parallel to the pool's.")
    return replace(data, pool=pl.concat([data.pool, labelled]))


def self_label(data: TrainingData, predict: Callable[[pl.DataFrame], pl.Series]) -> TrainingData:
    """Add the silver rows to the pool, with the labels that a model gives them."""
    silver = _silver_in_order(data)
    return replace(data, pool=pl.concat([data.pool, silver.with_columns(label=predict(silver))]))


def _silver_in_order(data: TrainingData) -> pl.DataFrame:
    if data.silver.is_empty():
        raise ParcError("There are no translated pool rows to train on. Add some.")
    return data.silver.sort("text", "text_b", "source_id", maintain_order=True)
