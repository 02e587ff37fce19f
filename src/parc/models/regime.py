"""The settings of a fine-tuning run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Regime:
    head: str = "first"  # linear on the first token; `mask`, the masked LM's own; or `lstm`, on fixed layers
    freeze: int = 6  # the embeddings and this many blocks stay as they are
    examples: int | None = None  # pool rows to train on; None for all
    seed: int = 0
    epochs: int = 3
    batch: int = 32
    rate: float = 5e-5
    dropout: float = 0.1
