"""A trial of int8 in the masked LM, on oneDNN's kernels. PARC does not ship it; docs/performance.md says why.

Weights have a scale a channel and activations one a token, and outlying channels are first moved into the weights
(SmoothQuant).
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import gelu

from benchmarks import scorers
from benchmarks.precision import compare
from benchmarks.scoring import news_prompts
from benchmarks.timing import Work, show, timed
from parc.models.backends import masked
from parc.models.backends.layers import Linear
from parc.models.backends.masked import PackedMaskedLM
from parc.models.engine import Engine
from parc.models.hardware import detect

# Which products are quantised, and in which blocks. The rest stay bf16.
VARIANTS = {
    "int8 throughout": (("qkv", "mix", "up", "down"), range(12)),
    "int8 bar down and 4 blocks": (("qkv", "mix", "up"), range(2, 10)),
}


class Int8Linear:
    """Its first call is its calibration."""

    def __init__(self, exact: Linear) -> None:
        self.exact, self.smoothing = exact, torch.empty(0)

    def __call__(self, x: Tensor) -> Tensor:
        if not len(self.smoothing):
            weight = self.exact.weight.to_dense().float()
            self.smoothing = (weight.abs().amax(0) / x.float().abs().amax(0).clamp(min=1e-5)).sqrt()
            weight /= self.smoothing
            self.scales = weight.abs().amax(1) / 127
            self.weight = torch.ops.onednn.qlinear_prepack((weight / self.scales[:, None]).round().char(), x.shape)
            return self.exact(x)
        x = x * self.smoothing
        scale = x.abs().amax(1, keepdim=True) / 127
        quantised = x.div_(scale).add_(128.5).byte(), 1.0, 128
        packed = self.weight, self.scales, torch.zeros(len(self.scales), dtype=torch.long), None
        y = torch.ops.onednn.qlinear_pointwise(*quantised, *packed, 1.0, 0, torch.float32, "none", [], "")
        y = torch.addcmul(self.exact.bias.float(), y, scale, out=y).bfloat16()
        return gelu(y) if self.exact.gelu else y


def quantised(parts: Sequence[str], blocks: range) -> Engine:
    engine, (prompts, (model, words, _)) = Engine(None, "bf16"), news_prompts("mbert", 12)
    logits = engine.masked(model).logits
    assert isinstance(logits, PackedMaskedLM)
    for at in blocks:
        block = logits.encoder.blocks[at]
        logits.encoder.blocks[at] = replace(block, **{part: Int8Linear(getattr(block, part)) for part in parts})  # type: ignore[arg-type]
    engine.score(model, prompts, words, "")
    masked.NEAR_TIE = 0  # as for the prompts with contexts, which are where int8 would save time
    return engine


def scoring(variant: str) -> Work:
    engine, (prompts, (model, words, _)) = quantised(*VARIANTS[variant]), news_prompts("mbert", 96)
    return lambda: engine.score(model, prompts, words, "").size and None


def run() -> None:
    if (detect().kind, detect().precision) != ("cpu", "bf16"):
        return print("\nThe int8 trial needs an x86 CPU with bf16, and no GPU.")
    prompts, given = news_prompts("mbert", 96)
    timings = {"bf16": timed(scorers.scoring, scorers.ours, prompts, *given, "bf16")}
    show("int8's speed", 96, timings | {name: timed(scoring, name) for name in VARIANTS})
    engines = {name: partial(lambda variant, _: quantised(*variant), variant) for name, variant in VARIANTS.items()}
    return compare("int8 against fp32", engines, ["direct"])
