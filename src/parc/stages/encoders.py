"""Test sets and their translations, to encoders.tsv: one row for each model, language, layer and measure."""

import logging
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from parc.alignment.procrustes import align, map_source, map_target
from parc.analysis.encoders import language_id, linear_cka, overlap, precision_at_one
from parc.datasets.rows import joined, read_table, stable_hash, usable, write_tsv
from parc.models.engine import Engine
from parc.stages.engine import engine_of
from parc.stages.job import Work

MOST_ROWS, MOST_PROBED, FEWEST_PAIRS = 1000, 200, 4  # a language
COLUMNS = pl.Schema(
    {**dict.fromkeys(["task", "model", "language"], pl.String()), "layer": pl.Int64()}
    | {"measure": pl.String(), "value": pl.Float64(), "source": pl.String()}
)

Found = tuple[str | None, int | None, dict[str, float]]  # a language, a layer, and measures

log = logging.getLogger(__name__)


def encoders(work: Work) -> None:
    with engine_of(work) as engine:
        rows = [
            (study["task"], study["model"], language, layer, *measure, study["source"])
            for study in work["studies"]
            for language, layer, measures in _study(engine, study)
            for measure in measures.items()
        ]
    write_tsv(pl.DataFrame(rows, COLUMNS, orient="row"), work.output)


def _study(engine: Engine, study: dict[str, Any]) -> Iterator[Found]:
    model, probed = study["model"], []
    encode, unknown = engine.tokenizer(model).encode, engine.tokenizer(model).unknown
    pool = _texts(study["pool"])["text"].to_list() if study["pool"] else []
    seen = list({token for ids in encode(pool) for token in ids})
    for language, sets in study["languages"].items():
        rows = _texts(sets["test"])
        texts = rows["text"].to_list()
        shared = overlap(encode(texts), [seen], unknown) if study["pool"] else {}
        yield language, None, engine.coverage(model, texts) | shared
        if texts := texts[:MOST_ROWS]:
            states = engine.layer_means(model, texts)
            probed.append((states[:MOST_PROBED].copy(), language, rows["half"].to_numpy()[:MOST_PROBED]))
        if "source_test" in sets:
            yield from ((language, *found) for found in _against_source(engine, model, sets))
    if len(probed) > 1:
        states, halves = (np.concatenate([one[at] for one in probed]) for at in (0, 2))
        names = np.concatenate([[language] * len(half) for _, language, half in probed])
        for layer in range(states.shape[1]) if halves.any() and len(set(names[~halves])) > 1 else ():
            yield None, layer, {"language_id": language_id(states[:, layer], names, halves)}


def _against_source(engine: Engine, model: str, sets: dict[str, str]) -> Iterator[tuple[int, dict[str, float]]]:
    pairs = _pairs(sets["test"], sets["source_test"])
    if len(pairs) < FEWEST_PAIRS:
        log.warning("%s shares too few ids with its source for CKA and Procrustes.", sets["test"])
        return
    own, other = _states(engine, model, pairs)
    if "pool" in sets and len(bitext := _pairs(sets["pool"], sets["source_pool"])) >= FEWEST_PAIRS:
        held_out, taught = np.ones(len(pairs), bool), _states(engine, model, bitext)
    else:
        held_out = np.arange(len(pairs)) % 2 == 0
        taught = own[~held_out], other[~held_out]
    for layer in range(own.shape[1]):
        x, y, alignment = own[:, layer], other[:, layer], align(taught[0][:, layer], taught[1][:, layer])
        # The rows are in a random order already, so a shift by one pairs each with a stranger.
        measures = {"cka": linear_cka(x, y), "cka_shuffled": linear_cka(x, np.roll(y, 1, 0))}
        x, y = x[held_out], y[held_out]
        measures["retrieval"] = precision_at_one(x, y)
        measures["retrieval_centred"] = precision_at_one(x - alignment["own_centre"], map_source(alignment, y))
        measures["retrieval_procrustes"] = precision_at_one(map_target(alignment, x), map_source(alignment, y))
        yield layer, measures


def _texts(path: str) -> pl.DataFrame:
    """In an order, and in halves, that go by the id, so that a sentence's translations stay together."""
    rows = usable(read_table(path))
    draws = pl.Series([stable_hash(name) for name in rows["id"]], dtype=pl.Int64)
    return rows.select("id", text=joined(rows), draw=draws, half=draws % 2 == 0).sort("draw")


def _pairs(own: str, other: str) -> pl.DataFrame:
    return _texts(own).join(_texts(other), on="id", maintain_order="left").head(MOST_ROWS)


def _states(engine: Engine, model: str, pairs: pl.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    own, other = (engine.layer_means(model, pairs[side].to_list()) for side in ("text", "text_right"))
    return own, other
