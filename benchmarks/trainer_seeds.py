"""Whether our trainer is as accurate as transformers' Trainer, over five seeds."""

import numpy as np

from benchmarks.timing import timed
from benchmarks.training import ours, trainer
from parc.models.hardware import detect

SEEDS = range(5)


def run() -> None:
    in_bf16 = detect().precision == "bf16"
    accuracies = {
        "parc": [timed(ours, seed).result for seed in SEEDS],
        "Trainer": [timed(trainer, in_bf16, seed).result for seed in SEEDS],
    }
    print("\nAccuracy of mBERT on SIB-200 in English, by seed")
    for name, found in accuracies.items():
        each = " ".join(f"{100 * accuracy:.1f}" for accuracy in found)
        print(f"  {name:10}{each}   mean {100 * np.mean(found):.1f} ± {100 * np.std(found, ddof=1):.1f}")
