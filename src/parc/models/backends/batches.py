"""Length-sorted batches with no padding."""

import logging
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from parc.models.hardware import is_out_of_memory
from parc.models.tokenizer import Tokens
from parc.storage.arrays import VectorBatches

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}

Forward = Callable[[np.ndarray], Tensor]  # from the positions of some inputs to a row for each

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Batch:
    """Inputs laid end to end: T tokens in B sequences."""

    ids: np.ndarray  # [T]
    positions: np.ndarray  # [T], from 0 in each sequence
    segments: np.ndarray  # [T]
    owners: np.ndarray  # [T], each token's sequence
    lengths: np.ndarray  # [B]
    inputs: Sequence[Tokens]

    @classmethod
    def of(cls, inputs: Sequence[Tokens]) -> Batch:
        lengths = np.array([len(tokens.ids) for tokens in inputs])
        owners = np.repeat(np.arange(len(inputs)), lengths)
        positions = np.arange(len(owners)) - (lengths.cumsum() - lengths)[owners]
        segments = positions >= (lengths - [tokens.second for tokens in inputs])[owners]
        ids = np.frombuffer(b"".join([tokens.ids for tokens in inputs]), np.int32)
        return cls(ids.astype(np.int64), positions, segments.astype(np.int64), owners, lengths, inputs)


def send(values: np.ndarray, device: torch.device) -> Tensor:
    tensor = torch.from_numpy(values)
    if device.type == "cuda":
        return tensor.pin_memory().to(device, non_blocking=True)
    return tensor.to(device)


def mean_pool(states: Tensor, batch: Batch) -> Tensor:
    """[T, H] to [B, H]."""
    sums = states.new_zeros(len(batch.lengths), states.shape[1], dtype=torch.float32)
    sums.index_add_(0, send(batch.owners, states.device), states.float())
    return sums / send(batch.lengths, states.device)[:, None]


def cut_into_batches(lengths: np.ndarray, budget: int) -> list[slice]:
    """Consecutive runs of about `budget` tokens."""
    if not len(lengths):
        return []
    ends = np.flatnonzero(np.diff(lengths.cumsum() // budget)) + 1
    return [slice(*bounds) for bounds in pairwise([0, *ends.tolist(), len(lengths)])]


def in_batches(lengths: Sequence[int], forward: Forward, budget: int, on_cpu: bool = False) -> VectorBatches:
    """Call `forward` on the positions of about `budget` tokens at a time, longest first."""
    streams = torch.get_num_threads() if on_cpu else 1
    if streams > 1 and sum(lengths) >= 2 * streams * budget:
        return _side_by_side(lengths, forward, budget // 2, streams)
    return _one_by_one(lengths, forward, budget)


def _side_by_side(lengths: Sequence[int], forward: Forward, budget: int, streams: int) -> VectorBatches:
    """A batch for each core, so that none waits for another after every small operation."""

    def work(chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        with torch.inference_mode():
            return chosen, forward(chosen).numpy()

    order = np.argsort(np.negative(lengths), kind="stable")
    running = deque[Future]()
    cores = ThreadPoolExecutor(streams, initializer=torch.set_num_threads, initargs=(1,))
    try:
        for these in cut_into_batches(np.asarray(lengths)[order], budget):
            running.append(cores.submit(work, order[these]))
            if len(running) > 4 * streams:
                yield running.popleft().result()
        yield from (batch.result() for batch in running)
    finally:
        cores.shutdown(cancel_futures=True)
        torch.set_num_threads(streams)  # torch also takes the last call as the default of new threads


def _one_by_one(lengths: Sequence[int], forward: Forward, budget: int) -> VectorBatches:
    """A result is handed over only once the next batch is queued, so that a GPU never waits for the host."""
    order = np.argsort(np.negative(lengths), kind="stable")
    ends = np.concatenate([[0], np.asarray(lengths)[order].cumsum()])
    start = 0
    waiting = None
    while start < len(order):
        stop = max(start + 1, int(np.searchsorted(ends, ends[start] + budget, "right")) - 1)
        try:
            with torch.inference_mode():
                queued = _collect(order[start:stop], forward(order[start:stop]))
        except RuntimeError as error:
            if stop - start == 1 or not is_out_of_memory(error):
                raise
            budget = int(ends[stop] - ends[start]) // 2
            log.warning("Out of device memory; going on with batches of %d tokens.", budget)
            continue
        if waiting:
            yield waiting()
        start = stop
        waiting = queued
    if waiting:
        yield waiting()


def _collect(positions: np.ndarray, result: Tensor) -> Callable[[], tuple[np.ndarray, np.ndarray]]:
    """Start the copy to the host, and return what waits for it."""
    copy = result.to("cpu", non_blocking=result.is_cuda)
    arrived = torch.cuda.current_stream(result.device).record_event() if result.is_cuda else None

    def wait() -> tuple[np.ndarray, np.ndarray]:
        if arrived is not None:
            arrived.synchronize()
        return positions, copy.numpy()

    return wait
