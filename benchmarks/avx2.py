"""Scoring as on a CPU with no bf16: every maths library is capped at AVX2."""

import os
from typing import Any
from unittest.mock import patch

from benchmarks import scorers
from benchmarks.scorers import scoring
from benchmarks.scoring import BATCH, news_prompts
from benchmarks.timing import show, timed
from parc.device_check.peers import Score

PROMPTS = 32


def unpacked(*arguments: Any) -> Score:
    """The path of Arm and MPS, which have no packed weights."""
    with patch("platform.machine", lambda: "arm64"):
        return scorers.ours(*arguments)


def run() -> None:
    os.environ.update(ONEDNN_MAX_CPU_ISA="AVX2", MKL_ENABLE_INSTRUCTIONS="AVX2", ATEN_CPU_CAPABILITY="avx2")
    prompts, given = news_prompts("mbert", PROMPTS)
    timings = {
        "parc": timed(scoring, scorers.ours, prompts, *given, "auto"),
        "parc, on the path for other processors": timed(scoring, unpacked, prompts, *given, "auto"),
        "transformers": timed(scoring, scorers.transformers_loop, prompts, *given, "fp32", BATCH),
    }
    show(f"Scoring with mbert under AVX2: {PROMPTS} prompts", PROMPTS, timings, "transformers")
