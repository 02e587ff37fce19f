"""Label words' probabilities at a prompt's mask."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from parc.models.backends.batches import Batch, in_batches, send
from parc.models.backends.packed import PackedEncoder
from parc.models.backends.padded import autocast, load_pretrained, padded_inputs
from parc.models.hardware import Hardware
from parc.models.hub import Model
from parc.models.hub.families import Family, family_of, require_head
from parc.models.tokenizer import Tokens, ids_of
from parc.storage.arrays import VectorBatches

NEAR_TIE = 0.06  # in log-probability: about three times the usual error of bf16

# A batch, the M positions of its masks, and the V token ids wanted (None for all), to logits [M, V].
MaskLogits = Callable[[Batch, np.ndarray, np.ndarray | None], Tensor]


class PackedMaskedLM:
    def __init__(
        self,
        model: Model,
        family: Family,
        hardware: Hardware,
        train_from: int | None = None,
        dropout: float = 0,
        train_words: bool = False,
    ) -> None:
        """`train_words` trains all that has a row for each token: the embeddings, the decoder and its bias."""
        encoder = PackedEncoder(model, family, hardware, train_from, dropout, train_words=train_words)
        names = family.head
        trained = train_from is not None
        self.encoder = encoder
        self.dense = encoder.layer(names.dense, trained=trained)
        self.norm = encoder.norm(names.norm, trained)
        if model.settings().get("tie_word_embeddings", True):
            self.decoder = encoder.words
        else:
            self.decoder = encoder.place(f"{names.decoder}.weight", trained=train_words)
        decoder_bias = f"{names.decoder}.bias"
        self.bias = encoder.place(decoder_bias if decoder_bias in encoder.weights else names.bias, trained=train_words)

    def __call__(self, batch: Batch, masks: np.ndarray, wanted: np.ndarray | None) -> Tensor:
        return self.head(self.encoder(batch, masks), wanted)

    def head(self, states: Tensor, wanted: np.ndarray | None = None) -> Tensor:
        """From the encoder's states [M, H] to logits [M, V]."""
        states = self.norm(F.gelu(F.linear(states, *self.dense)))
        rows = slice(None) if wanted is None else send(wanted, states.device)
        return F.linear(states, self.decoder[rows], self.bias[rows])


class PaddedMaskedLM:
    def __init__(self, model: Model, hardware: Hardware) -> None:
        self.hardware = hardware
        self.network = load_pretrained(model, "AutoModelForMaskedLM").to(hardware.device)

    def __call__(self, batch: Batch, masks: np.ndarray, wanted: np.ndarray | None) -> Tensor:
        inputs, (owners, positions) = padded_inputs(batch, self.network)
        with autocast(self.hardware):
            logits = self.network(**inputs).logits[owners[masks], positions[masks]].float()
        return logits if wanted is None else logits[:, wanted]


def label_scores(logits: MaskLogits, prompts: Sequence[Tokens], words: Sequence[Sequence[int]], mask: int) -> Tensor:
    """Log-probabilities [prompts, labels], normalised over the labels."""
    return label_logits(logits, prompts, words, mask).log_softmax(1)


def label_logits(logits: MaskLogits, prompts: Sequence[Tokens], words: Sequence[Sequence[int]], mask: int) -> Tensor:
    """[prompts, labels], up to a constant for each prompt.

    A word of n pieces is scored at n masks, by its pieces' mean log-probability: one pass for each distinct n.
    """
    order = sorted(range(len(words)), key=lambda label: len(words[label]))
    groups = [np.array(list(group)) for _, group in groupby((words[label] for label in order), len)]  # [labels, n]
    scores = []
    for pieces in groups:
        n = pieces.shape[1]
        batch = Batch.of([_widen(prompt, mask, n) for prompt in prompts] if n > 1 else prompts)
        masks = np.flatnonzero(batch.ids == mask)
        if len(groups) == 1:  # the vocabulary's normaliser is the same for every label, and cancels
            values = logits(batch, masks, pieces.ravel())
            columns = np.arange(pieces.size).reshape(pieces.shape)
        else:
            values = logits(batch, masks, None).log_softmax(1)
            columns = pieces
        by_prompt = values.unflatten(0, (-1, n))  # [prompts, n, V]
        of_pieces = by_prompt[:, send(np.arange(n), values.device), send(columns, values.device)]
        scores.append(of_pieces.mean(2))
    return torch.cat(scores, 1)[:, send(np.argsort(order), scores[0].device)]


def _widen(prompt: Tokens, mask: int, n: int) -> Tokens:
    at = prompt.ids.index(mask)
    second = prompt.second
    if at >= len(prompt.ids) - second:
        second += n - 1
    return Tokens(prompt.ids[:at] + ids_of(mask) * n + prompt.ids[at + 1 :], second)


class MaskedLM:
    def __init__(self, model: Model, hardware: Hardware) -> None:
        require_head(model)
        self.logits: MaskLogits
        if family := family_of(model):
            self.logits = PackedMaskedLM(model, family, hardware)
            self.budget = hardware.batch_tokens
        else:
            self.logits = PaddedMaskedLM(model, hardware)
            self.budget = min(hardware.batch_tokens // 2, 8192)  # it holds the whole vocabulary at every position
        self.model = model
        self.hardware = hardware
        self.on_cpu = hardware.kind == "cpu"

    def score(
        self, prompts: Sequence[Tokens], words: Sequence[Sequence[int]], mask: int, careful: bool = False
    ) -> VectorBatches:
        """If `careful`, the prompts whose two best labels are within half precision's error are scored in fp32."""

        def forward(chosen: np.ndarray) -> Tensor:
            return label_scores(self.logits, [prompts[at] for at in chosen], words, mask)

        batches = in_batches([len(prompt.ids) for prompt in prompts], forward, self.budget, self.on_cpu)
        if not careful or self.hardware.precision == "fp32":
            yield from batches
            return
        close: list[int] = []
        for positions, scores in batches:
            second, best = np.sort(scores, 1)[:, -2:].T
            tied = best - second < NEAR_TIE
            close += positions[tied].tolist()
            yield positions[~tied], scores[~tied]
        if close:
            for positions, scores in self._exact.score([prompts[at] for at in close], words, mask):
                yield np.array(close)[positions], scores

    @cached_property
    def _exact(self) -> MaskedLM:
        return MaskedLM(self.model, replace(self.hardware, precision="fp32"))
