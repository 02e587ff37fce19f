"""Which rows a speaker is asked about: a random sample, and those that would teach most.

All rows are shuffled, and a text takes the place of its first copy. The sample is the start of that order. The order
depends only on the texts and the seed, so a later review of the same rows carries the sample on.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import polars as pl

from parc.review.answers import RANDOM, TEACH, as_keys
from parc.review.keys import lots
from parc.review.teaching import most_instructive

CANDIDATES = 2000  # texts, beyond those asked about, among which to look for rows that teach
HELD_BYTES = 1 << 26  # of long texts there are fewer candidates


@dataclass(frozen=True)
class Plan:
    rows: int
    teach: int  # of the `rows`
    seed: int = 0


def draw(batches: Iterable[pl.DataFrame], plan: Plan, answered: Collection[int] = ()) -> pl.DataFrame:
    """The `text`, `text_b`, `sample` and `keys` of the rows to ask about, in order.

    None is checked or has one of the keys that were `answered`. If all others fit, they are all in the random sample.
    """
    texts = _first_texts(batches, plan, answered)
    unchecked = texts.filter(~pl.col("checked"))
    is_census = len(unchecked) <= plan.rows
    teach = 0 if is_census else plan.teach
    random = _random_rows(texts, plan.rows - teach, is_census)
    candidates = unchecked[len(random) :]
    known = pl.concat([texts.filter("checked"), unchecked[: len(random)]])
    chosen = candidates[most_instructive(candidates, known, teach)]
    return _mixed(random, _questions(chosen, TEACH, [[key] for key in chosen["key"]]), plan.seed)


def _first_texts(batches: Iterable[pl.DataFrame], plan: Plan, answered: Collection[int]) -> pl.DataFrame:
    """The start of the shuffled order, a row for each text. Its `copies` are counted from when it was first held."""
    is_checked = pl.col("checked") | pl.col("key").is_in(pl.Series(list(answered), dtype=pl.UInt64).implode())
    size = pl.sum_horizontal(pl.col("text", "text_b").str.len_bytes()).cast(pl.Int64)
    unchecked = (~pl.col("checked")).cum_sum()
    is_held = (unchecked <= plan.rows + 1) | ((unchecked <= plan.rows + CANDIDATES) & (size.cum_sum() <= HELD_BYTES))
    held = pl.DataFrame()
    last_lot = None  # once some text has been let go
    for batch in batches:
        rows = batch.with_columns(lots(batch, plan.seed), checked=is_checked, copies=pl.lit(1, pl.Int64))
        if last_lot is not None:
            rows = rows.filter((pl.col("lot") < last_lot) | pl.col("key").is_in(held["key"].implode()))
        rows = rows.with_columns(pl.col(pl.String) + "")  # a copy, or one text would keep its whole batch in memory
        texts = (
            pl.concat([held, rows] if len(held) else [rows])
            .with_columns(pl.col("copies").sum().over("key"), pl.col("checked").any().over("key"))
            .sort("lot")
            .unique("key", keep="first", maintain_order=True)
        )
        held = texts.filter(is_held)
        if len(held) < len(texts):
            last_lot = pl.lit(texts["lot"][len(held)], pl.UInt64)
    return held


def _random_rows(texts: pl.DataFrame, count: int, is_census: bool) -> pl.DataFrame:
    """Checked texts are in the sample too, if the draw comes upon them. Each counts once the next row is reached."""
    asked = texts.filter(~pl.col("checked")).head(count)
    keys = [[key] for key in asked["key"]]
    reached = 0
    for key, is_checked in texts.select("key", "checked").iter_rows():
        if not keys or (reached == len(keys) and not is_census):
            break
        if is_checked:
            keys[min(reached, len(keys) - 1)].append(key)
        else:
            reached += 1
    return _questions(asked, RANDOM, keys)


def _questions(rows: pl.DataFrame, sample: str, keys: list[list[int]]) -> pl.DataFrame:
    stated = pl.Series("keys", list(map(as_keys, keys)), pl.String)
    return rows.select("text", "text_b").with_columns(stated, sample=pl.lit(sample))


def _mixed(random: pl.DataFrame, teaching: pl.DataFrame, seed: int) -> pl.DataFrame:
    """Nothing shows which is which. Each kind keeps its order, so one who stops early leaves the start of both."""
    is_teaching = np.random.default_rng(seed).permutation(len(random) + len(teaching)) >= len(random)
    places = np.argsort(is_teaching, kind="stable")
    return pl.concat([random, teaching])[np.argsort(places)]
