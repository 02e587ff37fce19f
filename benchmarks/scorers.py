"""Programs that turn prompts into label probabilities. Each takes a model's folder and the label words' ids."""

import sys
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import torch
lazy import openvino as ov

from benchmarks.timing import Work
from parc.device_check.peers import AtTheMask, Score, Words, in_sorted_batches, transformers_scorer
from parc.device_check.speed import scorer
from parc.models.hardware import cpu_has_bf16, detect
from parc.models.tokenizer import Tokens


def scoring(make: Callable[..., Score], prompts: Sequence[Tokens], *arguments: Any) -> Work:
    score = make(*arguments)
    score(prompts[:: max(1, len(prompts) // 8)])
    return lambda: score(prompts)


def ours(model: str, words: Words, mask: int, precision: str) -> Score:
    return scorer(model, words, mask, detect(precision))


def transformers_loop(model: str, words: Words, mask: int, precision: str, size: int) -> Score:
    return transformers_scorer(model, words, mask, detect(precision), size)


def openvino(model: str, words: Words, mask: int, hint: str, size: int) -> Score:
    network = AtTheMask(model, words, mask, "fp32").eval()
    run = compiled_by_openvino(network, hint, token=mask)
    return lambda prompts: in_sorted_batches(prompts, size, network.pad, lambda batches: np.concatenate(run(batches)))


def compiled_by_openvino(
    network: torch.nn.Module, hint: str, token: int = 100
) -> Callable[[Iterable[np.ndarray]], list[np.ndarray]]:
    """From batches of token ids to the network's output for each, in bf16 where the processor has it."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # converting would report to Intel
    with warnings.catch_warnings(action="ignore"):
        converted = ov.convert_model(network, example_input=torch.full((2, 9), token), input=[-1, -1])
    settings = {"INFERENCE_PRECISION_HINT": "bf16" if cpu_has_bf16() else "f32", "PERFORMANCE_HINT": hint}
    queue = ov.AsyncInferQueue(ov.Core().compile_model(converted, "CPU", settings))

    def run(batches: Iterable[np.ndarray]) -> list[np.ndarray]:
        found: dict[int, np.ndarray] = {}
        queue.set_callback(lambda request, at: found.update({at: request.get_output_tensor().data.copy()}))
        for at, ids in enumerate(batches):
            queue.start_async([ids], at)
        queue.wait_all()
        return [found[at] for at in range(len(found))]

    return run
