"""`parc diagnose`: will this work in my language?"""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from parc.cli.files import PoolFiles, readable
from parc.datasets.reader import RowReader
from parc.datasets.rows import joined, stable_hash, usable
from parc.errors import ParcError
from parc.formats.file import TableFile
from parc.methods.linear.space import JOINED, points, statistics_for
from parc.models.engine import UNKNOWN_WARNING, Engine
from parc.models.hub import resolve
from parc.retrieval.search import top_k
from parc.storage.places import user_cache

MODELS = ["mbert", "xlmr", "labse", "paraphrase"]
# What is read of a file, to stay under a minute on a small CPU.
ROWS = 100
POOL_ROWS = 300
CHARACTERS = 300
SCANNED = 200_000  # the rows at its top, of which those are drawn
TRUSTED = 0.5  # the mean trust from which the paraphrase encoder knows a language
CLOSE = 0.8  # of the pool's closeness to itself


@dataclass(frozen=True)
class Closeness:
    rows: float  # the mean cosine of a row with its nearest pool row
    pool: float  # and of a pool row with its nearest other one


def diagnose(file: TableFile, pools: PoolFiles, models: list[str], device: str) -> None:
    with readable(file) as copy:
        texts = _drawn([RowReader.open(copy)], ROWS)
    with pools.opened() as readers:
        pool_texts = _drawn(readers, POOL_ROWS)
    engine = Engine(user_cache(), device=device)
    console = Console(highlight=False, markup=False, width=min(Console().width, 110))
    names = list(dict.fromkeys([*MODELS, *models]))
    for name in set(names) - set(JOINED):  # only their tokenizers are downloaded
        engine.once("model", name, lambda name=name: replace(resolve(name), weightless=True))  # type: ignore[misc]
    coverage = {name: engine.coverage(name, texts) for name in names}
    table = _table("tokenizer", "unknown tokens", "subwords a word")
    for name, found in coverage.items():
        table.add_row(Text(name), f"{found['unknown_rate']:.1%}", f"{found['subwords_per_word']:.1f}")
    console.print(f"{len(texts)} rows of {file.path}:\n", table, sep="\n")

    trust = float(points(engine, texts, None, statistics_for(None)).trust.mean())
    closeness = {name: _closeness(engine, name, texts, pool_texts) for name in JOINED if len(pool_texts) > 1}
    if closeness:
        table = _table("retriever", "your rows to the pool", "the pool to itself")
        for name, close in closeness.items():
            table.add_row(name, f"{close.rows:.2f}", f"{close.pool:.2f}")
        console.print(f"\nMean cosine with the nearest of {len(pool_texts)} pool rows:\n", table, sep="\n")
    unknown = {name: found["unknown_rate"] for name, found in coverage.items()}
    console.print("", *advice(unknown, trust, closeness.get("labse")), sep="\n", soft_wrap=True)


def advice(unknown: dict[str, float], trust: float, closeness: Closeness | None) -> list[str]:
    unread = [name for name, rate in unknown.items() if rate >= UNKNOWN_WARNING]
    known = trust >= TRUSTED and "paraphrase" not in unread
    if set(JOINED) <= set(unread):
        verdict = "It is unlikely to work: neither encoder can read this script."
    elif closeness and closeness.rows < CLOSE * closeness.pool:
        verdict = "It is doubtful: the rows are far from the pool, in language or in subject. Label 50 and measure it."
    elif known and "labse" not in unread:
        verdict = "It should work: both encoders understand these rows alike."
    else:
        verdict = "It may work, on one encoder alone. Label 50 rows, and classify will measure it."
    retriever = "paraphrase" if known or "labse" in unread and "paraphrase" not in unread else "labse"
    lines = [verdict, f"Use the retriever {retriever}, or the default method, auto, which weighs the two for each row."]
    agreement = f"its agreement with labse is {trust:.2f}, on a scale of 0 to 1"
    lines += [f"paraphrase {'knows' if known else 'does not seem to know'} this language: {agreement}."]
    return lines + [f"Avoid {name}: {unknown[name]:.0%} of its tokens are unknown." for name in unread]


def _closeness(engine: Engine, encoder: str, texts: list[str], pool_texts: list[str]) -> Closeness:
    rows, pool = engine.embed(encoder, texts), engine.embed(encoder, pool_texts)
    near, own = top_k(rows, [pool], 1).similarities, top_k(pool, [pool], 2).similarities[:, 1]
    return Closeness(float(np.mean(near)), float(np.mean(own)))


def _drawn(readers: Iterable[RowReader], count: int) -> list[str]:
    drawn: set[str] = set()
    for reader in readers:
        has_text = False
        for chunk in reader.table.chunks():
            texts: pl.Series = joined(usable(reader.rows(chunk))).str.head(CHARACTERS)
            has_text = has_text or len(texts) > 0
            drawn = set(sorted(drawn.union(texts), key=stable_hash)[:count])
            if chunk.numbers[-1] >= SCANNED:
                break
        if not has_text:
            file = reader.table.file
            raise ParcError(f"{file.name} has no rows with text in the column {file.text_column!r}.")
    return sorted(drawn)


def _table(name: str, *figures: str) -> Table:
    table = Table(name, box=box.SIMPLE_HEAD, show_edge=False)
    for figure in figures:
        table.add_column(figure, justify="right")
    return table
