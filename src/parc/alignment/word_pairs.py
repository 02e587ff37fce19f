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
    source_lengths: np.ndarray  # of the sentences
    target_lengths: np.ndarray


def word_pairs(
    sources: Sequence[Sequence[str]], targets: Sequence[Sequence[str]], least_count: float, least_share: float
) -> list[WordPair]:
    """From the words of each sentence and of its translation. The likeliest come first."""
    source_words, source_ids = _numbered(sources)
    target_words, target_ids = _numbered(targets)
    if not (source_words and target_words):
        return []
    pairs, blocks = _links(source_ids, target_ids, len(target_words))
    source_of = (pairs // len(target_words)).astype(np.int32)
    target_of = (pairs % len(target_words)).astype(np.int32)

    forward = np.ones(len(pairs), np.float32)
    backward = np.ones(len(pairs), np.float32)
    for _ in range(ROUNDS):
        counts = np.zeros(len(pairs), np.float32)
        for links in blocks:
            source_tokens, target_tokens = _token_pairs(links.source_lengths, links.target_lengths)
            one_way = _posteriors(forward[links.pairs], target_tokens)
            other_way = _posteriors(backward[links.pairs], source_tokens)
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
        source_lengths = np.array([len(ids) for ids in source])
        target_lengths = np.array([len(ids) for ids in target])
        source_tokens, target_tokens = _token_pairs(source_lengths, target_lengths)
        numbers = np.concatenate(source)[source_tokens] * target_words + np.concatenate(target)[target_tokens]
        distinct, positions = np.unique(numbers, return_inverse=True)
        block_pairs.append(distinct)
        blocks.append(Links(positions.astype(np.int32), source_lengths, target_lengths))
    pairs = np.concatenate(block_pairs)
    pairs.sort()  # in place, and five times as quick as `np.unique`, which hashes
    pairs = pairs[np.diff(pairs, prepend=-1) > 0]
    for distinct, links in zip(block_pairs, blocks, strict=True):
        links.pairs[:] = np.searchsorted(pairs, distinct)[links.pairs]
    return pairs, blocks


def _token_pairs(source_lengths: np.ndarray, target_lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each link's two tokens, counted through all the sentences."""
    # These three have an entry for each source token.
    links = np.repeat(target_lengths, source_lengths)
    first_link = links.cumsum() - links
    first_target = np.repeat(target_lengths.cumsum() - target_lengths, source_lengths)
    source_tokens = np.repeat(np.arange(len(links)), links)
    return source_tokens, np.arange(len(source_tokens)) + np.repeat(first_target - first_link, links)


def _posteriors(probabilities: np.ndarray, tokens: np.ndarray) -> np.ndarray:
    totals = (np.bincount(tokens, probabilities) + UNALIGNED).astype(np.float32)
    return probabilities / totals[tokens]


def _normalised(counts: np.ndarray, words: np.ndarray, smoothing: float) -> np.ndarray:
    totals = (np.bincount(words, counts) + smoothing).astype(np.float32)
    return counts / totals[words]
