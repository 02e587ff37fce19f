"""Unlabelled text, as the token ids that a masked LM is trained on."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl

from parc.errors import ParcError
from parc.models.tokenizer import Tokenizer, Tokens
from parc.training.config import EncoderConfig
from parc.training.dataset import batches_of

LONGEST_WORD = 128  # tokens that are looked at
HELD_OUT = 0.05  # the share of the passages
MOST_HELD_OUT = 500
MANY_UNKNOWN = 0.05  # the share of the tokens

Epochs = list[list[np.ndarray]]
# From rows and their batches, to a changed copy of each row for each epoch, and the batches among those.
Switch = Callable[[pl.DataFrame, Epochs], tuple[pl.DataFrame, Epochs]]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TextDataset:
    config: EncoderConfig
    inputs: Sequence[Tokens]
    epochs: Epochs  # each batch's positions in `inputs`
    held_out: Sequence[Tokens]  # they choose the checkpoint
    languages: np.ndarray  # for each input, 1 if it is in the second language, and else 0


def text_dataset(
    sources: Sequence[Sequence[str]],
    tokenizer: Tokenizer,
    config: EncoderConfig,
    switch: Switch | None = None,
    of_second: int = 0,
) -> TextDataset:
    """From the texts of each source, of which the last `of_second` are in the second language.

    A passage with no token that the model knows has nothing to predict.
    """
    if tokenizer.mask is None:
        raise ParcError("The base's tokenizer has no mask token. Use mbert or xlmr as the `base`, say.")
    limit = min(config.length, tokenizer.positions)
    by_source = [list(passages_of(texts, tokenizer, limit)) for texts in sources]
    passages = list(chain.from_iterable(by_source))
    source_of = np.repeat(np.arange(len(sources)), [len(its) for its in by_source])
    framed = tokenizer.framed(passages, limit)
    _warn_of_unknown_tokens(framed, tokenizer)
    readable = [at for at, tokens in enumerate(framed) if not tokenizer.special.issuperset(tokens.ids)]
    if not readable:
        raise ParcError("The base knows no token of the text. Give it a new `vocabulary`, such as 2000.")
    order = np.random.default_rng(config.seed).permutation(readable)
    held_out, trained = np.split(order, [min(MOST_HELD_OUT, int(HELD_OUT * len(order)))])
    trained = _resampled(trained, source_of[trained], config.sampling)
    inputs = [framed[at] for at in trained]
    epochs = batches_of(config, np.array([len(tokens.ids) for tokens in inputs]))
    languages = (source_of[trained] >= len(sources) - of_second).astype(int)
    if switch:
        rows = pl.DataFrame({"text": [passages[at] for at in trained], "text_b": None, "language": languages})
        rows, epochs = switch(rows, epochs)
        inputs = tokenizer.framed(rows["text"].to_list(), limit)
        languages = rows["language"].to_numpy()
    return TextDataset(config, inputs, epochs, [framed[at] for at in held_out], languages)


def passages_of(texts: Sequence[str], tokenizer: Tokenizer, limit: int) -> Iterator[str]:
    """The texts, with each that has over `limit` tokens cut up, at a space where there is one."""
    room = limit - len(tokenizer.single.start) - len(tokenizer.single.end)
    for text, (_, ends) in zip(texts, tokenizer.encode_with_ends(texts), strict=True):
        start = 0  # a character
        first = 0  # a token
        while len(ends) - first > room:
            candidates = range(first + room - 1, first + room // 2, -1)
            last = next((at for at in candidates if text[ends[at] : ends[at] + 1].isspace()), first + room - 1)
            yield text[start : ends[last]].strip()
            start = ends[last]
            first = last + 1
        yield text[start:].strip()


def unknown_words(words: Iterable[str], tokenizer: Tokenizer) -> set[str]:
    """Those with an unknown token, which the caller leaves out. It says so."""
    distinct = sorted(set(words))
    encoded = tokenizer.first_ids(distinct, LONGEST_WORD)
    unknown = [word for word, ids in zip(distinct, encoded, strict=True) if tokenizer.unknown in ids]
    if unknown:
        log.warning(
            "The base cannot spell %d of %d words, such as %r, so they are left out. `vocabulary` adds a script.",
            *(len(unknown), len(distinct), unknown[0]),
        )
    return set(unknown)


def _resampled(passages: np.ndarray, sources: np.ndarray, exponent: float) -> np.ndarray:
    """The smaller sources' passages are repeated, until each source's share goes with its size to this power."""
    groups = [passages[sources == source] for source in np.unique(sources)]
    largest = max(map(len, groups))
    return np.concatenate([np.resize(group, round(largest * (len(group) / largest) ** exponent)) for group in groups])


def _warn_of_unknown_tokens(inputs: Sequence[Tokens], tokenizer: Tokenizer) -> None:
    frame = len(tokenizer.single.start) + len(tokenizer.single.end)
    unknown = sum(tokens.ids.count(tokenizer.unknown) for tokens in inputs)
    share = unknown / max(1, sum(len(tokens.ids) - frame for tokens in inputs))
    if share >= MANY_UNKNOWN:
        log.warning("%.0f%% of the text's tokens are unknown to the model. Set or raise `vocabulary`.", 100 * share)
