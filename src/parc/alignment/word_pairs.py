"""Which words of a bitext translate each other: IBM model 1 in both directions, trained to agree."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

ROUNDS = 5
SMOOTHING = 1e-3  # the count that every pair of words starts with
UNALIGNED = 1e-4  # the weight of a word's having no translation in its sentence
BLOCK_SENTENCES = 2000


@dataclass(frozen=True)
class WordPair:
    source: str
    target: str
    count: float  # how often they are expected to translate each other
    share: float  # of the source word's occurrences


@dataclass(frozen=True)
class Links:
    """An entry for each source token and each target token of the same sentence."""

    pairs: np.ndarray  # positions among all pairs of words
    source_tokens: np.ndarray
    target_tokens: np.ndarray


def word_pairs(
    sources: Sequence[Sequence[str]], targets: Sequence[Sequence[str]], least_count: float, least_share: float
) -> list[WordPair]:
    """From the words of each sentence and of its translation. The likeliest come first."""
    source_words, source_ids = _numbered(sources)
    target_words, target_ids = _numbered(targets)
    if not (source_words and target_words):
        return []
    pairs, blocks = _links(source_ids, target_ids, len(target_words))
    source_of, target_of = np.divmod(pairs, len(target_words))

    forward = np.ones(len(pairs), np.float32)
    backward = np.ones(len(pairs), np.float32)
    for _ in range(ROUNDS):
        counts = np.zeros(len(pairs), np.float32)
        for links in blocks:
            one_way = _posteriors(forward[links.pairs], links.target_tokens)
            other_way = _posteriors(backward[links.pairs], links.source_tokens)
            np.add.at(counts, links.pairs, np.sqrt(one_way * other_way))
        forward = _normalised(counts, source_of, SMOOTHING * len(target_words))
        backward = _normalised(counts, target_of, SMOOTHING * len(source_words))

    shares = counts / (np.bincount(np.concatenate(source_ids))[source_of] + 0.5)
    kept = np.flatnonzero((counts >= least_count) & (shares >= least_share))
    return [
        WordPair(source_words[source_of[at]], target_words[target_of[at]], float(counts[at]), float(shares[at]))
        for at in kept[np.argsort(-shares[kept], kind="stable")]
    ]


def _numbered(sentences: Sequence[Sequence[str]]) -> tuple[list[str], list[np.ndarray]]:
    ids: dict[str, int] = {}
    numbered = [np.array([ids.setdefault(word, len(ids)) for word in words], np.int64) for words in sentences]
    return list(ids), numbered


def _links(sources: list[np.ndarray], targets: list[np.ndarray], target_words: int) -> tuple[np.ndarray, list[Links]]:
    """Every pair of words that meet in a sentence, as one number; and the links, a block of sentences at a time."""
    block_pairs = []
    blocks = []
    for start in range(0, len(sources), BLOCK_SENTENCES):
        source = sources[start : start + BLOCK_SENTENCES]
        target = targets[start : start + BLOCK_SENTENCES]
        source_tokens, target_tokens = _token_pairs([len(ids) for ids in source], [len(ids) for ids in target])
        numbers = np.concatenate(source)[source_tokens] * target_words + np.concatenate(target)[target_tokens]
        distinct, positions = np.unique(numbers, return_inverse=True)
        block_pairs.append(distinct)
        blocks.append(Links(positions.astype(np.int32), source_tokens, target_tokens))
    pairs = np.unique(np.concatenate(block_pairs), sorted=True)
    for distinct, links in zip(block_pairs, blocks, strict=True):
        links.pairs[:] = np.searchsorted(pairs, distinct)[links.pairs]
    return pairs, blocks


def _token_pairs(source_lengths: list[int], target_lengths: list[int]) -> tuple[np.ndarray, np.ndarray]:
    source_tokens = []
    target_tokens = []
    source_start = 0
    target_start = 0
    for source_length, target_length in zip(source_lengths, target_lengths, strict=True):
        source, target = np.indices((source_length, target_length), np.int32).reshape(2, -1)
        source_tokens.append(source + source_start)
        target_tokens.append(target + target_start)
        source_start += source_length
        target_start += target_length
    return np.concatenate(source_tokens), np.concatenate(target_tokens)


def _posteriors(probabilities: np.ndarray, tokens: np.ndarray) -> np.ndarray:
    totals = (np.bincount(tokens, probabilities) + UNALIGNED).astype(np.float32)
    return probabilities / totals[tokens]


def _normalised(counts: np.ndarray, words: np.ndarray, smoothing: float) -> np.ndarray:
    totals = (np.bincount(words, counts) + smoothing).astype(np.float32)
    return counts / totals[words]
