"""Scoring on whatever device there is, with random weights of the real architectures and no network."""

import tempfile

import numpy as np
import torch
import transformers

from benchmarks import scorers
from benchmarks.scorers import scoring
from benchmarks.timing import show, timed
from parc.models.hardware import detect
from parc.models.tokenizer import Tokens, ids_of

ARCHITECTURES = {
    "bert": {"vocab_size": 119_547},
    "xlm-roberta": {"vocab_size": 250_002, "max_position_embeddings": 514, "type_vocab_size": 1},
}
MASK, WORDS = 103, [[1000], [1001], [1002], [1003]]
TOLERANCE = {"half": 0.02, "fp32": 1e-4}


def random_prompts(count: int) -> list[Tokens]:
    """With about the lengths of the paper's prompts."""
    random = np.random.default_rng(0)
    lengths = random.lognormal(4.95, 0.35, count).clip(16, 500).astype(int)
    return [Tokens(ids_of(*random.integers(2000, 100_000, length - 2).tolist(), MASK, 102)) for length in lengths]


def run() -> None:
    hardware = detect()
    half, on_gpu = hardware.precision, hardware.kind == "cuda"
    prompts, sizes = random_prompts(20_000 if on_gpu else 16), (128, 512) if on_gpu else (4,)
    tokens, repeats = sum(len(prompt.ids) for prompt in prompts), 2 if on_gpu else 1
    for kind, settings in ARCHITECTURES.items():
        with tempfile.TemporaryDirectory() as folder:
            torch.manual_seed(0)
            config = transformers.AutoConfig.for_model(kind, **settings)
            transformers.AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
            given = prompts, folder, WORDS, MASK
            timings = {
                f"parc, {one}": timed(scoring, scorers.ours, *given, one, repeats=repeats)
                for one in dict.fromkeys([half, "fp32"])
            }
            for one, size in dict.fromkeys([*((half, size) for size in sizes), ("fp32", sizes[0])]):
                name = f"transformers, {one}, batch {size}"
                timings[name] = timed(scoring, scorers.transformers_loop, *given, one, size, repeats=repeats)
        timings["matrix products alone"] = timed(scorers.products_alone, tokens, repeats=2)
        show(f"Random {kind} on {hardware.name}: {tokens:,} tokens", tokens, timings, name)
        for one in {half, "fp32"}:
            limit = TOLERANCE.get(one, TOLERANCE["half"])
            np.testing.assert_allclose(timings[f"parc, {one}"].result, timings[name].result, atol=limit)
        print("  The parity check passed.")
