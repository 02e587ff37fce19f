"""Prompts a second: AG News prompts with one context each, with the model loaded and no cache."""

from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.harness import Data, show, timed
from parc.models.engine import Engine
from parc.models.hardware import detect
from parc.models.hub import resolve
from parc.models.tokens import Tokens
from parc.prompts.prompter import Prompter, texts_of

PROMPTS, BATCH = 96, 8
WORDS = {word: word for word in ("World", "Sports", "Business", "Tech")}

Work = Callable[[], Any]


def ours(model: str, prompts: list[Tokens], words: list[list[int]], precision: str) -> Work:
    engine = Engine(None, precision)
    engine.score(model, prompts[:BATCH], words, "")
    return lambda: np.exp(engine.score(model, prompts, words, ""))


def transformers_loop(model: str, prompts: list[Tokens], words: list[list[int]], precision: str) -> Work:
    """What a careful user would write: length-sorted padded batches, and the head at the mask only."""
    import torch
    from torch.nn.utils.rnn import pad_sequence
    from transformers import AutoModelForMaskedLM

    from parc.models.batches import DTYPES

    device, mask = detect().device, Engine(None).tokenizer(model).mask
    network = AutoModelForMaskedLM.from_pretrained(resolve(model).folder, dtype=DTYPES[precision]).to(device)
    head, pad = getattr(network, "cls", None) or network.lm_head, network.config.pad_token_id

    @torch.inference_mode()
    def score(chosen: np.ndarray) -> np.ndarray:
        ids = pad_sequence([torch.tensor(prompts[at].ids) for at in chosen], True, pad).to(device)
        states = network.base_model(input_ids=ids, attention_mask=ids != pad).last_hidden_state[ids == mask]
        return head(states)[:, np.ravel(words)].float().softmax(1).cpu().numpy()

    order = np.argsort([len(prompt.ids) for prompt in prompts])
    score(order[:BATCH])
    return lambda: np.concatenate([score(batch) for batch in order.reshape(-1, BATCH)])[np.argsort(order)]


def products_alone(tokens: int) -> Work:
    """The limit: the four matrix products of each of 12 blocks, and nothing else."""
    import torch

    from parc.models.batches import DTYPES
    from parc.models.packed import Linear

    hardware = detect()
    where, rows = (torch.device(hardware.device), DTYPES[hardware.precision]), min(tokens, hardware.batch_tokens)
    shapes = [(2304, 768), (768, 768), (3072, 768), (768, 3072)]
    layers = [
        (Linear(torch.randn(shape), torch.randn(shape[0]), *where), torch.randn(rows, shape[1]).to(*where))
        for shape in shapes
    ]

    @torch.inference_mode()
    def work() -> None:
        for _ in range(round(12 * tokens / rows)):
            last = [layer(x) for layer, x in layers][-1]
        last[0, 0].item()  # waits for the device

    return work


def run(data: Data) -> None:
    queries = texts_of(data.rows("ag_news", "test", ["af", "sw", "te", "ur"], PROMPTS))
    pool, half = texts_of(data.rows("ag_news", "pool", ["en"], PROMPTS)), detect().precision
    for model in ("mbert", "xlmr"):
        prompter = Prompter(Engine(None), model, "{text} {mask}", WORDS, "plain")
        prompts, _ = prompter.prompts(queries, [(row, [(row, row % 4)]) for row in range(PROMPTS)], pool)
        given, tokens = (model, prompts, prompter.builder.label_ids), sum(len(prompt.ids) for prompt in prompts)
        timings = {f"parc, {one}": timed(ours, *given, one, repeats=2) for one in dict.fromkeys([half, "fp32"])}
        timings |= {
            f"transformers, {one}": timed(transformers_loop, *given, one) for one in dict.fromkeys([half, "fp32"])
        }
        timings[f"matrix products alone, {half}"] = timed(products_alone, tokens, repeats=2)
        show(
            f"Scoring with {model}: {PROMPTS} prompts of {tokens / PROMPTS:.0f} tokens",
            PROMPTS,
            timings,
            "transformers, fp32",
        )
