"""What a GPU would wait for: prompts built, keyed, looked up, batched and stored, with the model left out."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from benchmarks.inputs import rows, scratch
from benchmarks.scoring import PATTERN, WORDS
from benchmarks.timing import Work, show, timed
from parc.methods.problem import Pool, Problem, in_blocks
from parc.methods.prompting import PROMPTING
from parc.models.backends.batches import Batch, send
from parc.models.engine import Engine
from parc.models.hardware import Hardware
from parc.prompts.prompter import Prompter, texts_of

QUERIES, KS = 2000, [1, 3, 5, 10, 20, 30]


def no_model(batch: Batch, masks: np.ndarray, wanted: Sequence[int] | None) -> torch.Tensor:
    send(np.stack([batch.ids, batch.positions, batch.segments]), torch.device("cpu"))
    return torch.zeros(len(masks), len(WORDS))


def host(cache: Path) -> Work:
    engine, pool = Engine(cache), Pool(rows("ag_news", "pool", ["en"], 10_000), list(WORDS))
    model = engine.masked("mbert")
    model.logits, model.budget, model.on_cpu = no_model, Hardware("cuda", "bf16").batch_tokens, False  # type: ignore[assignment]
    neighbours = np.random.default_rng(0).integers(len(pool.rows), size=(QUERIES, max(KS)))
    prompter = Prompter(engine, "mbert", PATTERN, WORDS, "authors")
    problem = Problem(texts_of(rows("ag_news", "test", ["sw"], QUERIES)), pool, neighbours, prompter)
    return lambda: len(in_blocks(PROMPTING["parc-labeled"], problem, KS))


def run() -> None:
    with scratch() as folder:
        timings = {name: timed(host, folder) for name in ("with an empty cache", "with all cached")}
    show(f"The host alone: {QUERIES * max(KS):,} prompts", QUERIES * max(KS), timings)
