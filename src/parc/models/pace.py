"""How long this machine takes over a model's blocks, found with one random block."""

import time

import numpy as np
import torch
from torch import Tensor

from parc.models.backends.attention import attention
from parc.models.backends.batches import DTYPES, in_batches
from parc.models.backends.layers import Block, Linear, Norm
from parc.models.hardware import Hardware, keep_freed_memory
from parc.models.hub import Model
from parc.models.hub.families import blocks_of

WIDTH = 768
HEADS = 12
LENGTH = 128  # of each input


def seconds_per_token(hardware: Hardware) -> float:
    """In one block of BERT's size."""
    keep_freed_memory()
    device = torch.device(hardware.device)
    block = _random_block(device, DTYPES[hardware.precision])
    streams = torch.get_num_threads() if hardware.kind == "cpu" else 1
    lengths = np.full(2 * streams * hardware.batch_tokens // LENGTH, LENGTH)

    def forward(chosen: np.ndarray) -> Tensor:
        attend = attention(lengths[chosen], lengths[chosen], device, block.dtype, WIDTH // HEADS)
        return block(torch.ones(len(chosen) * LENGTH, WIDTH, device=device), attend)[::LENGTH]

    def seconds_for(some: list[int]) -> float:
        started = time.perf_counter()
        list(in_batches(some, forward, hardware.batch_tokens, on_cpu=hardware.kind == "cpu"))
        return time.perf_counter() - started

    seconds_for([LENGTH])  # the first call sets the device up
    return seconds_for(lengths.tolist()) / lengths.sum()


def size_in_blocks(model: Model) -> float:
    """How many of the timed blocks take as long as it does."""
    width = model.settings().get("hidden_size", WIDTH)
    return blocks_of(model) * (width / WIDTH) ** 2


def _random_block(device: torch.device, dtype: torch.dtype) -> Block:
    def linear(inputs: int, outputs: int, gelu: bool = False) -> Linear:
        return Linear(0.02 * torch.randn(outputs, inputs), torch.zeros(outputs), device, dtype, gelu)

    norm = Norm(torch.ones(WIDTH, device=device), torch.zeros(WIDTH, device=device), eps=1e-12)
    return Block(
        qkv=linear(WIDTH, 3 * WIDTH),
        mix=linear(WIDTH, WIDTH),
        mix_norm=norm,
        up=linear(WIDTH, 4 * WIDTH, gelu=True),
        down=linear(4 * WIDTH, WIDTH),
        down_norm=norm,
        heads=HEADS,
        dtype=dtype,
    )
