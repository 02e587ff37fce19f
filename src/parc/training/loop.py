"""The one training loop. What is trained, on what loss and by what score, is the caller's business."""

import logging
import math
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

import numpy as np
import torch
from torch import Tensor

from parc.models.finite import are_finite, diverged
from parc.progress import progress
from parc.storage.arrays import Arrays, CheckpointStore

Item = TypeVar("Item")
CLIP, WARM_UP, LEAST_RATE = 1.0, 0.1, 1e-5
SAVE_SECONDS = 45  # the most work that a kill can lose
TIMED_STEPS, LONG_SECONDS = 6, 60

# From the step, the number of steps and the held-out scores so far, to the learning rate; None stops the training.
Schedule = Callable[[int, int, Sequence[float]], float | None]

log = logging.getLogger(__name__)


def adamw(parameters: Iterable[Tensor], rate: float, decay: float = 0.01) -> torch.optim.AdamW:
    return torch.optim.AdamW(parameters, rate, weight_decay=decay, fused=True)


def train_on(batches: Iterable[Item], loss: Callable[[Item], Tensor], optimizer: torch.optim.Optimizer) -> None:
    """One step for each batch."""
    parameters: Sequence[Tensor] = [tensor for group in optimizer.param_groups for tensor in group["params"]]
    for batch in batches:
        loss(batch).backward()
        torch.nn.utils.clip_grad_norm_(parameters, CLIP)
        optimizer.step()
        optimizer.zero_grad()


def linear(rate: float) -> Schedule:
    def at(step: int, steps: int, _: Sequence[float]) -> float:
        warm = math.ceil(WARM_UP * steps)
        return rate * min((step + 1) / warm, (steps - step) / max(1, steps - warm))

    return at


def halved_on_stalls(rate: float) -> Schedule:
    def at(_: int, __: int, scores: Sequence[float]) -> float | None:
        stalls = sum(score <= max(scores[:epoch]) for epoch, score in enumerate(scores) if epoch)
        return rate / 2**stalls if rate / 2**stalls >= LEAST_RATE else None

    return at


@dataclass
class Training(Generic[Item]):
    """Epochs of `train_on` that keep the best weights, and go on where a killed run stopped."""

    name: str  # of its files on the shelf
    shelf: CheckpointStore
    weights: Mapping[str, Tensor]  # the memory that the optimiser changes
    optimizer: torch.optim.Optimizer
    schedule: Schedule
    seed: int
    scores: list[float] = field(default_factory=list)  # one an epoch
    done: int = 0  # steps
    best: Arrays = field(default_factory=dict)

    def run(
        self, epochs: Sequence[Sequence[Item]], loss: Callable[[Item], Tensor], score: Callable[[], float]
    ) -> Arrays:
        """The weights after the epoch with the highest score; of equals, the last."""
        self._resume()
        with torch.random.fork_rng(devices=[]):
            train_on(self._steps(epochs, score), loss, self.optimizer)
        return self.best

    def forget(self) -> None:
        self.shelf.drop(f"{self.name}-*")

    def _steps(self, epochs: Sequence[Sequence[Item]], score: Callable[[], float]) -> Iterator[Item]:
        steps = [(batch, at + 1 == len(epoch)) for epoch in epochs for at, batch in enumerate(epoch)]
        first, saved = self.done, time.monotonic()
        with progress("fine-tuning", len(steps), self.done) as bar:
            for batch, ends_epoch in steps[self.done :]:
                if (rate := self.schedule(self.done, len(steps), self.scores)) is None:
                    return
                self.optimizer.param_groups[0]["lr"] = rate
                torch.manual_seed(self.seed * 1_000_003 + self.done)  # so that dropout is the same after a restart
                yield batch
                self.done += 1
                bar.update()
                if self.done == first + 1:  # the first step also sets everything up
                    timed_from = time.monotonic()
                elif self.done == first + 1 + TIMED_STEPS:
                    _announce((time.monotonic() - timed_from) / TIMED_STEPS * (len(steps) - self.done), self.shelf)
                if ends_epoch:
                    self._judge(score)
                if time.monotonic() - saved >= SAVE_SECONDS and self.done < len(steps):
                    self._save()
                    saved = time.monotonic()

    @torch.no_grad()
    def _judge(self, score: Callable[[], float]) -> None:
        self.scores.append(score())
        self._require_finite()
        if self.scores[-1] >= max(self.scores):
            self.best = {name: weight.to("cpu", copy=True).numpy() for name, weight in self.weights.items()}

    def _require_finite(self) -> None:
        """A loss that is not finite spoils the weights. Looking at them now and then does not stall a GPU each step."""
        sums = torch.stack([weight.sum() for weight in self.weights.values()])
        if not (sums.isfinite().all() and np.isfinite(self.scores).all()):
            raise diverged()

    def _best_name(self, scores: Sequence[float]) -> str:
        return f"{self.name}-epoch{len(scores) - np.argmax(scores[::-1])}"

    def _save(self) -> None:
        self._require_finite()
        if self.scores and not self.shelf.holds(self._best_name(self.scores)):
            self.shelf.put(self._best_name(self.scores), self.best)
        state = self.optimizer.state_dict()["state"]
        tensors = {**self.weights, **{f"{at}/{name}": one for at in state for name, one in state[at].items()}}
        arrays = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
        self.shelf.put(f"{self.name}-progress", arrays | {"done": np.array(self.done), "scores": np.array(self.scores)})

    def _resume(self) -> None:
        saved = self.shelf.get(f"{self.name}-progress")
        if not saved or not are_finite(saved.values()):
            return
        scores = saved["scores"].tolist()
        if (best := self.shelf.get(self._best_name(scores)) if scores else {}) is None:
            return
        self.scores, self.done, self.best = scores, int(saved["done"]), best
        state: dict[int, dict[str, Tensor]] = {}
        for name, array in saved.items():
            if name in self.weights:
                self.weights[name].copy_(torch.from_numpy(array))
            elif "/" in name:
                at, part = name.split("/")
                state.setdefault(int(at), {})[part] = torch.from_numpy(array)
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": state})
        log.info("Fine-tuning resumes after step %d.", self.done)


def _announce(seconds: float, shelf: CheckpointStore) -> None:
    if seconds >= LONG_SECONDS:
        kept = "The result is kept, and an interrupted run resumes" if shelf.folder else "With no cache, it is not kept"
        minutes = f"{round(seconds / 60)} minutes" if seconds >= 90 else "1 minute"
        log.warning("Fine-tuning will take about %s here. %s.", minutes, kept, extra={"passing": True})
