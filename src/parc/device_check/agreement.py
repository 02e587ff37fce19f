"""Run each check on the device, and compare it with the CPU's fp32."""

import gc
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from parc.device_check.checks import CHECKS, Check
from parc.device_check.random_models import RandomModels
from parc.models import finite
from parc.models.engine import Engine
from parc.models.hardware import Hardware


@dataclass(frozen=True)
class Outcome:
    """Of one check, in one precision."""

    error: float
    tolerance: float
    failure: str = ""  # what stopped it

    @property
    def passed(self) -> bool:
        return self.error <= self.tolerance  # NaN does not


def relative_error(found: np.ndarray, expected: np.ndarray) -> float:
    """As a share of how much the rows differ from each other. One answer for all inputs is thus wrong by 1 or more."""
    return float(np.linalg.norm(found - expected) / np.linalg.norm(expected - expected.mean(0)))


def precisions_of(hardware: Hardware) -> list[str]:
    """fp32 settles near ties and overflows, whatever the precision."""
    return list(dict.fromkeys([hardware.precision, "fp32"]))


def run_checks(hardware: Hardware, models: RandomModels) -> Iterator[tuple[Check, list[Outcome]]]:
    """With an outcome for each of `precisions_of` the hardware."""
    for check in CHECKS:
        if check.needs_cuda and hardware.kind != "cuda":
            continue
        model = models[check.model]
        expected = check.run(Engine(None, "fp32", device="cpu"), model)
        outcomes = []
        for precision in precisions_of(hardware):
            outcomes.append(_outcome(check, Engine(None, precision, device=hardware.kind), model, expected))
            gc.collect()  # or the networks would pile up on the device
        yield check, outcomes


def _outcome(check: Check, engine: Engine, model: str, expected: np.ndarray) -> Outcome:
    tolerance = check.tolerance(engine.hardware.precision)
    try:
        with _no_second_try():
            return Outcome(relative_error(check.run(engine, model), expected), tolerance)
    except Exception as error:  # a broken driver or build can raise anything, and the other checks still matter
        return Outcome(np.nan, tolerance, f"{type(error).__name__}: {error}")


@contextmanager
def _no_second_try() -> Iterator[None]:
    """The engine computes NaN again in fp32, which would hide a broken kernel. It warns as it does so."""

    def refuse(_: logging.LogRecord) -> bool:
        raise ArithmeticError("half precision gave NaN or infinity")

    level = finite.log.level
    finite.log.setLevel(logging.WARNING)
    finite.log.addFilter(refuse)
    try:
        yield
    finally:
        finite.log.removeFilter(refuse)
        finite.log.setLevel(level)
