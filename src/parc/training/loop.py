"""The one training loop. What is trained, on what loss and by what score, is its objective's business."""

import logging
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from parc.models.finite import are_finite, diverged
from parc.progress import progress
from parc.storage.arrays import Arrays
from parc.storage.checkpoint_store import CheckpointStore
from parc.training.epochs import best_epoch
from parc.training.schedules import Schedule

CLIP = 1.0  # the greatest norm of a step's gradient
WEIGHT_DECAY = 0.01
RATE_FACTOR = "rate_factor"  # the key of a parameter group that learns so many times as fast
SAVE_SECONDS = 45  # the most work that a kill can lose
TIMED_STEPS = 6
LONG_SECONDS = 60  # a run that will take longer says so


log = logging.getLogger(__name__)


class Objective[Batch](Protocol):
    """What a network is trained for. A batch is whatever its loss takes."""

    def batches(self, start_step: int) -> Iterator[Batch]:
        """One for each step from this one on, and the same ones in every run, so that a run can resume."""

    def loss(self, batch: Batch) -> Tensor: ...


class EpochObjective[Batch](Objective[Batch], Protocol):
    """One whose weights are judged after each epoch."""

    @property
    def steps_per_epoch(self) -> Sequence[int]: ...

    def held_out_score(self) -> float | None:
        """Higher is better. None if nothing is held out; the last epoch is then kept."""


def adamw(parameters: Iterable[Tensor], rate: float, decay: float = WEIGHT_DECAY) -> torch.optim.AdamW:
    return torch.optim.AdamW(parameters, rate, weight_decay=decay, fused=True)


def take_steps[Batch](
    objective: Objective[Batch], optimizer: torch.optim.Optimizer, start_step: int = 0
) -> Iterator[Tensor]:
    """Take one step each time that the next loss is asked for."""
    parameters = [tensor for group in optimizer.param_groups for tensor in group["params"]]
    for batch in objective.batches(start_step):
        loss = objective.loss(batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, CLIP)
        optimizer.step()
        optimizer.zero_grad()
        loss = loss.detach()  # so that its graph is freed before the next is built
        yield loss


@dataclass
class Trainer:
    """Takes steps on a schedule, keeps the best epoch's weights, and goes on where a killed run stopped."""

    name: str  # of its files in the store
    store: CheckpointStore
    weights: Mapping[str, Tensor]  # the memory that the optimiser changes
    optimizer: torch.optim.Optimizer
    schedule: Schedule
    seed: int
    step: int = 0
    scores: list[float] = field(default_factory=list)  # one an epoch
    best: Arrays = field(default_factory=dict)
    epoch_loss: Tensor | float = 0.0  # the sum so far; it stays on the device, as reading it would stall a GPU

    def run[Batch](self, objective: EpochObjective[Batch]) -> Arrays:
        """The weights after the epoch with the highest score; of equals, the last."""
        self._resume()
        epoch_ends = set(accumulate(objective.steps_per_epoch))
        steps = sum(objective.steps_per_epoch)
        losses = take_steps(objective, self.optimizer, self.step)
        forecast = Forecast(is_kept=self.store.folder is not None)
        last_saved = time.monotonic()
        with torch.random.fork_rng(devices=[]), progress("training", steps, self.step) as bar:
            while self.step < steps:
                rate = self.schedule(self.step, steps, self.scores)
                if rate is None:
                    break
                for group in self.optimizer.param_groups:
                    group["lr"] = rate * group.get(RATE_FACTOR, 1)
                torch.manual_seed(self.seed * 1_000_003 + self.step)  # so that dropout is the same after a restart
                self.epoch_loss = self.epoch_loss + next(losses)
                self.step += 1
                bar.update()
                forecast.note_step(steps - self.step)
                if self.step in epoch_ends:
                    if sys.stderr.isatty():
                        bar.clear()  # or the epoch's line would follow it
                    self._end_epoch(objective)
                if time.monotonic() - last_saved >= SAVE_SECONDS and self.step < steps:
                    self._save()
                    last_saved = time.monotonic()
        return self.best

    @torch.no_grad()
    def _end_epoch[Batch](self, objective: EpochObjective[Batch]) -> None:
        epoch = len(self.scores) + 1
        score = objective.held_out_score()
        self.scores.append(score or 0.0)
        log.info(
            "Epoch %d of %d: mean loss %.4f, %s.",
            epoch,
            len(objective.steps_per_epoch),
            float(self.epoch_loss) / objective.steps_per_epoch[epoch - 1],
            "no held-out rows" if score is None else f"held-out score {score:.4f}",
        )
        self.epoch_loss = 0.0
        self._require_finite()
        if best_epoch(self.scores) == epoch:
            self.best = {name: weight.to("cpu", copy=True).numpy() for name, weight in self.weights.items()}

    def _require_finite(self) -> None:
        """A loss that is not finite spoils the weights. Looking at them now and then does not stall a GPU each step."""
        sums = torch.stack([weight.sum() for weight in self.weights.values()])
        if not (sums.isfinite().all() and np.isfinite(self.scores).all()):
            raise diverged()

    def _best_name(self, scores: Sequence[float]) -> str:
        return f"{self.name}-epoch{best_epoch(scores)}"

    def _save(self) -> None:
        self._require_finite()
        if self.scores and not self.store.holds(self._best_name(self.scores)):
            self.store.put(self._best_name(self.scores), self.best)
        tensors = dict(self.weights)
        for parameter, moments in self.optimizer.state_dict()["state"].items():
            tensors |= {f"{parameter}/{name}": moment for name, moment in moments.items()}
        arrays = {name: tensor.cpu().numpy() for name, tensor in tensors.items()}
        arrays["done"] = np.array(self.step)
        arrays["scores"] = np.array(self.scores)
        arrays["epoch_loss"] = np.array(float(self.epoch_loss))
        self.store.put(f"{self.name}-progress", arrays)

    def _resume(self) -> None:
        saved = self.store.get(f"{self.name}-progress")
        if not saved or not are_finite(saved.values()):
            return
        scores = saved["scores"].tolist()
        if scores:
            best = self.store.get(self._best_name(scores))
            if best is None:
                return
            self.best = best
        self.scores = scores
        self.step = int(saved["done"])
        self.epoch_loss = float(saved.get("epoch_loss", 0))
        state: dict[int, dict[str, Tensor]] = {}
        for name, array in saved.items():
            if name in self.weights:
                self.weights[name].copy_(torch.from_numpy(array))
            elif "/" in name:
                parameter, moment = name.split("/")
                state.setdefault(int(parameter), {})[moment] = torch.from_numpy(array)
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": state})
        log.info("Training resumes after step %d.", self.step)


@dataclass
class Forecast:
    """Times a few steps, and warns if the rest will take long."""

    is_kept: bool
    taken: int = 0
    since: float = 0

    def note_step(self, steps_left: int) -> None:
        self.taken += 1
        if self.taken == 1:  # the first step also sets everything up
            self.since = time.monotonic()
        elif self.taken == 1 + TIMED_STEPS:
            self._announce((time.monotonic() - self.since) / TIMED_STEPS * steps_left)

    def _announce(self, seconds: float) -> None:
        if seconds < LONG_SECONDS:
            return
        kept = "The result is kept, and an interrupted run resumes" if self.is_kept else "With no cache, it is not kept"
        minutes = f"{round(seconds / 60)} minutes" if seconds >= 90 else "1 minute"
        log.warning("Training will take about %s here. %s.", minutes, kept, extra={"transient": True})
