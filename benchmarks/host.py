"""What a GPU would wait for: prompts built, keyed, looked up, batched and stored, with the model left out."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from benchmarks.inputs import rows, scratch
from benchmarks.scoring import PATTERN, WORDS
from benchmarks.timing import Work, show, timed
from parc.methods import core
from parc.methods.base import Queries, State
from parc.methods.prompting.parc import ParcParams
from parc.methods.registry import method_named
from parc.models.backends.batches import Batch, send
from parc.models.engine import Engine
from parc.models.hardware import Hardware
from parc.retrieval.search import Neighbours
from parc.tasks.classification import Classification

QUERIES = 2000
KS = [1, 3, 5, 10, 20, 30]


def no_model(batch: Batch, masks: np.ndarray, wanted: Sequence[int] | None) -> torch.Tensor:
    send(np.stack([batch.ids, batch.positions, batch.segments]), torch.device("cpu"))
    return torch.zeros(len(masks), len(WORDS))


def host(cache: Path) -> Work:
    engine = Engine(cache)
    model = engine.masked("mbert")
    model.logits = no_model  # type: ignore[assignment]
    model.budget = Hardware("cuda", "bf16").batch_tokens
    model.on_cpu = False
    engine.tokenizer("mbert")

    state = State(rows("ag_news", "pool", ["en"], 10_000))
    ranked = np.random.default_rng(0).integers(len(state.pool), size=(QUERIES, max(KS)))
    queries = Queries(rows("ag_news", "test", ["sw"], QUERIES), Neighbours(ranked, np.zeros(ranked.shape, np.float32)))
    sweep = [ParcParams(pattern=PATTERN, verbalizer=WORDS, layout="authors", k=k) for k in KS]
    task = Classification(list(WORDS))
    return lambda: len(core.predict(method_named("parc-labeled"), task, state, queries, sweep, engine))


def run() -> None:
    with scratch() as folder:
        timings = {name: timed(host, folder) for name in ("with an empty cache", "with all cached")}
    show(f"The host alone: {QUERIES * max(KS):,} prompts", QUERIES * max(KS), timings)
