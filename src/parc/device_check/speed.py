"""Tokens a second in scoring and in training, beside transformers. Loading a model is not timed."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from parc.device_check import peers
from parc.device_check.checks import CLASSES, WORDS
from parc.device_check.random_models import MASK, random_prompts
from parc.models.backends.masked import MaskedLM
from parc.models.hardware import Hardware
from parc.models.hub import resolve
from parc.models.tokenizer import Tokens
from parc.storage.checkpoint_store import CheckpointStore
from parc.tasks.classification import Classification
from parc.training.config import TrainingConfig
from parc.training.dataset import TokenizedDataset, batches_of
from parc.training.network import Network
from parc.training.supervised import finetune

RUNS = 3  # the first also warms the device up


@dataclass(frozen=True)
class Workload:
    prompts: int
    peer_batch_sizes: tuple[int, ...]  # the peer gets the best of them
    training_rows: int


def workload_for(hardware: Hardware) -> Workload:
    if hardware.kind == "cpu":
        return Workload(prompts=16, peer_batch_sizes=(4,), training_rows=16)
    if hardware.kind == "mps":
        return Workload(prompts=256, peer_batch_sizes=(32,), training_rows=128)
    gigabytes = torch.cuda.get_device_properties(hardware.device).total_memory >> 30  # a small GPU is a slow one too
    return Workload(prompts=128 * gigabytes, peer_batch_sizes=(64, 256), training_rows=32 * gigabytes)


@dataclass(frozen=True)
class Speeds:
    """In tokens a second."""

    parc: float
    transformers: float
    limit: float | None = None


def scorer(model: str, words: peers.Words, mask: int, hardware: Hardware) -> peers.Score:
    network = MaskedLM(resolve(model), hardware)

    def score(prompts: Sequence[Tokens]) -> np.ndarray:
        positions, scores = map(np.concatenate, zip(*network.score(prompts, words, mask), strict=True))
        return np.exp(scores[np.argsort(positions)])

    return score


def scoring_speeds(model: str, hardware: Hardware) -> Speeds:
    workload = workload_for(hardware)
    lengths = _lengths(workload.prompts, median=125)  # as in the paper's grid
    prompts = random_prompts(lengths)
    tokens = sum(lengths)
    ours = scorer(model, WORDS, MASK, hardware)
    theirs = [peers.transformers_scorer(model, WORDS, MASK, hardware, size) for size in workload.peer_batch_sizes]
    return Speeds(
        parc=tokens / _least_seconds(partial(ours, prompts)),
        transformers=tokens / min(_least_seconds(partial(score, prompts)) for score in theirs),
        limit=tokens / _least_seconds(peers.products_alone(tokens, hardware)),
    )


def training_speeds(model: str, hardware: Hardware) -> Speeds:
    """With the default settings of fine-tuning."""
    config = TrainingConfig()
    lengths = _lengths(workload_for(hardware).training_rows, median=50)
    targets = np.arange(len(lengths)) % len(CLASSES)
    epochs = batches_of(config, np.array(lengths))
    dataset = TokenizedDataset(config, random_prompts(lengths), targets, epochs, held_out=np.arange(0))
    network = Network.to_train(resolve(model), hardware, Classification(CLASSES), config)
    no_store = CheckpointStore(None)
    tokens = config.epochs * sum(lengths)
    return Speeds(
        parc=tokens / _least_seconds(lambda: finetune(network, dataset, "", no_store, lambda _: no_store)),
        transformers=tokens / _least_seconds(peers.transformers_training(model, dataset, hardware)),
    )


def _lengths(count: int, median: int) -> list[int]:
    lengths = np.random.default_rng(0).lognormal(np.log(median), 0.35, count)
    return lengths.clip(8, 500).astype(int).tolist()


def _least_seconds(work: Callable[[], object]) -> float:
    seconds = []
    for _ in range(RUNS):
        started = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - started)
    return min(seconds)
