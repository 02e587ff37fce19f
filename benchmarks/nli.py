"""Labelling from names with mDeBERTa, beside transformers' zero-shot pipeline. No loading is timed."""

import numpy as np
import torch
lazy import transformers

from benchmarks.inputs import rows
from benchmarks.timing import Work, show, timed
from parc import Classifier
from parc.models.hardware import cpu_has_bf16
from parc.models.hub import resolve

TEXTS = 32
LABELS = ["negative", "neutral", "positive"]


def tweets() -> list[str]:
    """As the models read them."""
    return rows("afrisenti-dev", "test", ["ig", "rw", "ts", "yo"], TEXTS)["text"].to_list()


def ours() -> Work:
    classifier = Classifier("nli", labels=LABELS, cache=False).fit()
    texts = tweets()
    classifier.predict(texts[:2])
    return lambda: classifier.predict_proba(texts)


def pipeline(dtype: torch.dtype, batch_size: int) -> Work:
    label = transformers.pipeline("zero-shot-classification", str(resolve("mdeberta").folder), dtype=dtype)
    texts = tweets()
    order = np.argsort(list(map(len, texts)))
    label(texts[:1], LABELS)

    def work() -> np.ndarray:
        found = label([texts[at] for at in order], LABELS, batch_size=batch_size)
        in_order = [[one["scores"][one["labels"].index(name)] for name in LABELS] for one in found]
        return np.array(in_order)[order.argsort()]

    return work


def run() -> None:
    timings = {"parc": timed(ours)}
    for dtype in [torch.float32, torch.bfloat16] if cpu_has_bf16() else [torch.float32]:
        for size in (1, 12, 48):
            timings[f"pipeline, {dtype}, batch {size}"] = timed(pipeline, dtype, size)
    show(f"{TEXTS} tweets and {len(LABELS)} labels", TEXTS, timings, "pipeline, torch.float32, batch 1")
