"""What PARC is timed against: transformers as a careful user would run it, and the hardware's limit."""

import math
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import torch
import transformers
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from parc.models.backends.batches import DTYPES, send
from parc.models.backends.layers import Linear
from parc.models.backends.padded import autocast, load_pretrained
from parc.models.hardware import Hardware, keep_freed_memory
from parc.models.hub import resolve
from parc.models.tokenizer import Tokens
from parc.training.dataset import TokenizedDataset
from parc.training.loop import CLIP, adamw

Score = Callable[[Sequence[Tokens]], np.ndarray]  # from prompts to the labels' probabilities
Words = Sequence[Sequence[int]]

BLOCKS = 12
PRODUCTS = [(2304, 768), (768, 768), (3072, 768), (768, 3072)]  # the shapes of each block's weights


class AtTheMask(torch.nn.Module):
    """transformers' encoder, and its head at the mask and for the label words only."""

    def __init__(self, model: str, words: Words, mask: int, precision: str) -> None:
        super().__init__()
        network = load_pretrained(resolve(model), "AutoModelForMaskedLM").to(DTYPES[precision])
        self.encoder = network.base_model
        self.head = getattr(network, "cls", None) or network.lm_head
        self.mask = mask
        self.pad = network.config.pad_token_id
        decoder = network.get_output_embeddings()
        decoder.weight = torch.nn.Parameter(decoder.weight[np.ravel(words)])
        decoder.bias = torch.nn.Parameter(decoder.bias[np.ravel(words)])

    def forward(self, ids: Tensor) -> Tensor:
        padding = padding_mask(ids, self.pad, self.encoder.dtype)
        states = self.encoder(input_ids=ids, attention_mask=padding).last_hidden_state
        at_mask = (ids == self.mask).to(states.dtype)[:, None] @ states
        return self.head(at_mask[:, 0]).float().softmax(1)


def padding_mask(ids: Tensor, pad: int, dtype: torch.dtype) -> Tensor:
    """A ready-made mask spares transformers a look at its values, which would stall a GPU and cannot be traced."""
    return ((ids == pad) * -1e4).to(dtype)[:, None, None]


def _padded(inputs: Sequence[Tokens], rows: np.ndarray, pad: int) -> np.ndarray:
    sequences = [torch.frombuffer(inputs[row].ids, dtype=torch.int32) for row in rows]
    return pad_sequence(sequences, batch_first=True, padding_value=pad).long().numpy()


def in_sorted_batches(
    prompts: Sequence[Tokens], size: int, pad: int, run: Callable[[Iterable[np.ndarray]], np.ndarray]
) -> np.ndarray:
    order = np.argsort([len(prompt.ids) for prompt in prompts])
    batches = (_padded(prompts, rows, pad) for rows in np.split(order, range(size, len(order), size)))
    return run(batches)[np.argsort(order)]


def transformers_scorer(model: str, words: Words, mask: int, hardware: Hardware, batch_size: int) -> Score:
    device = torch.device(hardware.device)
    network = AtTheMask(model, words, mask, hardware.precision).to(device)

    @torch.inference_mode()
    def run(batches: Iterable[np.ndarray]) -> np.ndarray:
        return torch.cat([network(send(ids, device)) for ids in batches]).cpu().numpy()

    return lambda prompts: in_sorted_batches(prompts, batch_size, network.pad, run)


def transformers_training(model: str, dataset: TokenizedDataset, hardware: Hardware) -> Callable[[], float]:
    """A bare loop over the same batches, with the same layers frozen. It does less than transformers' Trainer."""
    device = torch.device(hardware.device)
    classes = int(dataset.targets.max()) + 1
    network = transformers.AutoModelForSequenceClassification.from_pretrained(model, num_labels=classes)
    network.to(device).train()
    for frozen in (network.base_model.embeddings, *network.base_model.encoder.layer[: dataset.config.freeze]):
        frozen.requires_grad_(False)
    parameters = [parameter for parameter in network.parameters() if parameter.requires_grad]
    optimizer = adamw(parameters, dataset.config.rate)
    pad = network.config.pad_token_id

    def train() -> float:
        for epoch in dataset.epochs:
            for rows in epoch:
                ids = send(_padded(dataset.inputs, rows, pad), device)
                padding = padding_mask(ids, pad, DTYPES[hardware.precision])
                with autocast(hardware):
                    loss = network(ids, padding, labels=send(dataset.targets[rows], device)).loss
                loss.backward()
                torch.nn.utils.clip_grad_norm_(parameters, CLIP)
                optimizer.step()
                optimizer.zero_grad()
        return loss.item()  # waits for the device

    return train


def products_alone(tokens: int, hardware: Hardware) -> Callable[[], None]:
    """The limit: the matrix products of BERT's blocks for so many tokens, and nothing else."""
    keep_freed_memory()
    device = torch.device(hardware.device)
    dtype = DTYPES[hardware.precision]
    batches = math.ceil(tokens / hardware.batch_tokens)
    layers = [Linear(torch.randn(shape), torch.randn(shape[0]), device, dtype) for shape in PRODUCTS]
    inputs = [torch.randn(tokens // batches, shape[1], device=device, dtype=dtype) for shape in PRODUCTS]

    @torch.inference_mode()
    def multiply() -> None:
        for _ in range(batches * BLOCKS):
            for layer, x in zip(layers, inputs, strict=True):
                last = layer(x)
        last[0, 0].item()  # waits for the device

    return multiply
