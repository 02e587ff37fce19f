"""Texts a second, with the model loaded and no cache."""

from typing import Any

import numpy as np
import torch

from benchmarks.inputs import rows
from benchmarks.scorers import compiled_by_openvino
from benchmarks.timing import Work, show, timed
from parc.device_check.peers import in_sorted_batches
from parc.models.engine import Engine
from parc.models.hub import resolve
from parc.models.tokenizer import Tokens, ids_of

TEXTS = 256


def ours(model: str, texts: list[str]) -> Work:
    engine = Engine(None)
    engine.embed(model, texts[:8])
    return lambda: engine.embed(model, texts)


def sentence_transformers(model: str, texts: list[str]) -> Work:
    from sentence_transformers import SentenceTransformer

    network = SentenceTransformer(str(resolve(model).folder))
    network.encode(texts[:8])
    return lambda: network.encode(texts, normalize_embeddings=True)


class Embedder(torch.nn.Module):
    """A sentence-transformers model, from padded token ids to unit vectors."""

    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network
        self.pad = network.tokenizer.pad_token_id

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        found = self.network({"input_ids": ids, "attention_mask": (ids != self.pad).long()})
        return torch.nn.functional.normalize(found["sentence_embedding"])


def openvino(model: str, texts: list[str], hint: str, size: int) -> Work:
    """The runtime of sentence-transformers' fastest back end, with batches sorted by their tokens."""
    from sentence_transformers import SentenceTransformer

    network = SentenceTransformer(str(resolve(model).folder)).eval()
    embedder = Embedder(network)
    run = compiled_by_openvino(embedder, hint)

    def embed(some: list[str]) -> np.ndarray:
        encoded = network.tokenizer(some, truncation=True, max_length=network.max_seq_length)["input_ids"]
        inputs = [Tokens(ids_of(*ids)) for ids in encoded]
        return in_sorted_batches(inputs, size, embedder.pad, lambda batches: np.concatenate(run(batches)))

    embed(texts[:8])
    return lambda: embed(texts)


def run() -> None:
    texts = rows("amazon", "test", ["af", "sw", "te", "ur"], TEXTS)["text"].to_list()
    for model in ("paraphrase", "labse"):
        timings = {
            "parc": timed(ours, model, texts),
            "sentence-transformers": timed(sentence_transformers, model, texts),
            "OpenVINO, for throughput": timed(openvino, model, texts, "THROUGHPUT", 8),
            "OpenVINO, for latency": timed(openvino, model, texts, "LATENCY", 16),
        }
        show(f"Embedding with {model}: {TEXTS} reviews", TEXTS, timings, "sentence-transformers")
