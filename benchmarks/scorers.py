"""Programs that turn prompts into label probabilities. Each takes a model's folder and the label words' ids."""

import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch.nn.utils.rnn import pad_sequence

from benchmarks.timing import Work
from parc.models.backends.batches import DTYPES
from parc.models.backends.layers import Linear
from parc.models.backends.masked import MaskedLM
from parc.models.hardware import detect, keep_freed_memory
from parc.models.hub import resolve
from parc.models.tokenizer import Tokens

Score = Callable[[Sequence[Tokens]], np.ndarray]
Words = list[list[int]]


def scoring(make: Callable[..., Score], prompts: Sequence[Tokens], *arguments: Any) -> Work:
    score = make(*arguments)
    score(prompts[:: max(1, len(prompts) // 8)])
    return lambda: score(prompts)


def ours(model: str, words: Words, mask: int, precision: str) -> Score:
    network = MaskedLM(resolve(model), detect(precision))

    def score(prompts: Sequence[Tokens]) -> np.ndarray:
        positions, scores = map(np.concatenate, zip(*network.score(prompts, words, mask), strict=True))
        return np.exp(scores[np.argsort(positions)])

    return score


class AtTheMask(torch.nn.Module):
    """What a careful user would write: transformers' encoder, and its head at the mask only."""

    def __init__(self, model: str, words: Words, mask: int, precision: str) -> None:
        from transformers import AutoModelForMaskedLM

        super().__init__()
        network = AutoModelForMaskedLM.from_pretrained(resolve(model).folder, dtype=DTYPES[precision])
        self.encoder, self.head = network.base_model, getattr(network, "cls", None) or network.lm_head
        self.mask, self.pad, wanted = mask, network.config.pad_token_id, np.ravel(words)
        decoder = network.get_output_embeddings()
        decoder.weight, decoder.bias = (torch.nn.Parameter(one[wanted]) for one in (decoder.weight, decoder.bias))

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        # A ready-made mask spares transformers a look at its values, which would stall a GPU and cannot be traced.
        padding = ((ids == self.pad) * -1e4).to(self.encoder.dtype)[:, None, None]
        states = self.encoder(input_ids=ids, attention_mask=padding).last_hidden_state
        at_mask = (ids == self.mask).to(states.dtype)[:, None] @ states
        return self.head(at_mask[:, 0]).float().softmax(1)


def in_sorted_batches(prompts: Sequence[Tokens], size: int, pad: int, run: Callable[..., np.ndarray]) -> np.ndarray:
    order = np.argsort([len(prompt.ids) for prompt in prompts])
    batches = (
        pad_sequence([torch.frombuffer(prompts[at].ids, dtype=torch.int32) for at in chosen], True, pad).long()
        for chosen in np.split(order, range(size, len(order), size))
    )
    return run(batches)[np.argsort(order)]


def transformers_loop(model: str, words: Words, mask: int, precision: str, size: int) -> Score:
    device = detect().device
    network = AtTheMask(model, words, mask, precision).to(device)

    @torch.inference_mode()
    def run(batches: Sequence[torch.Tensor]) -> np.ndarray:
        return torch.cat([network(ids.to(device, non_blocking=True)) for ids in batches]).cpu().numpy()

    return lambda prompts: in_sorted_batches(prompts, size, network.pad, run)


def openvino(model: str, words: Words, mask: int, hint: str, size: int) -> Score:
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]  # converting would report to Intel
    import openvino as ov

    network = AtTheMask(model, words, mask, "fp32").eval()
    with warnings.catch_warnings(action="ignore"):
        converted = ov.convert_model(network, example_input=torch.full((2, 9), mask), input=[-1, -1])
    settings = {"INFERENCE_PRECISION_HINT": "bf16", "PERFORMANCE_HINT": hint}
    queue, pad = ov.AsyncInferQueue(ov.Core().compile_model(converted, "CPU", settings)), network.pad

    def run(batches: Sequence[torch.Tensor]) -> np.ndarray:
        found: dict[int, np.ndarray] = {}
        queue.set_callback(lambda request, at: found.update({at: request.get_output_tensor().data.copy()}))
        for at, ids in enumerate(batches):
            queue.start_async([ids.numpy()], at)
        queue.wait_all()
        return np.concatenate([found[at] for at in range(len(found))])

    return lambda prompts: in_sorted_batches(prompts, size, pad, run)


def products_alone(tokens: int) -> Work:
    """The limit: the four matrix products of each of 12 blocks, and nothing else."""
    hardware = detect()
    where, rows = (torch.device(hardware.device), DTYPES[hardware.precision]), min(tokens, hardware.batch_tokens)
    shapes, rounds = [(2304, 768), (768, 768), (3072, 768), (768, 3072)], 12 * -(-tokens // rows)
    layers = [
        (
            Linear(torch.randn(shape), torch.randn(shape[0]), *where),
            torch.randn(12 * tokens // rounds, shape[1]).to(*where),
        )
        for shape in shapes
    ]

    @torch.inference_mode()
    def work() -> None:
        for _ in range(rounds):
            for layer, x in layers:
                last = layer(x)
        last[0, 0].item()  # waits for the device

    keep_freed_memory()
    return work
