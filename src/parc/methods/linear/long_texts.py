"""Read a text past the encoders' first window.

Its opening, which is that window, gives one opinion. Its later sentences are read one by one, and give a second, to
which each adds the more the more decided it is. A sentence on the topic is thus not drowned by those around it.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from operator import itemgetter

import numpy as np

from parc.methods.linear.reading import Reader, Reading, centred
from parc.methods.linear.space import Points
from parc.retrieval.search import Neighbours, unit
from parc.splitting import sentences, split
from parc.tasks.base import Task

MOST_CHARACTERS = 50_000  # that are read of a text
WINDOW_BYTES = 400  # about as much as the shorter encoder reads, in any script
MOST_SENTENCES = 500  # of a text; more are read in groups
BLOCK_SENTENCES = 4096  # that are encoded at a time
SENTENCE_POWER = 4  # of a sentence's decidedness, in its weight
OPINION_POWER = 2
OPENING_WEIGHT = 4  # against all the later sentences


def later_sentences(text: str) -> list[str]:
    """Those that end past the first window, each once. A very long one is cut up."""
    text = text[:MOST_CHARACTERS]
    found = sentences(text)
    if len(found) > MOST_SENTENCES:
        found = [text]
    pieces = [piece for sentence in found for piece in split(sentence, WINDOW_BYTES, _size)]
    if len(pieces) < 2:
        return []
    ends = np.cumsum([_size(piece) for piece in pieces])
    first_later = min(int(np.searchsorted(ends, WINDOW_BYTES)), len(pieces) - 1)
    return list(dict.fromkeys(pieces[first_later:]))


def are_shortened(texts: list[str], is_long: np.ndarray) -> np.ndarray:
    """Those past the limit, and those that are too long for an encoder although they are one short sentence."""
    shortened = is_long.copy()
    for row in np.flatnonzero(is_long):
        text = texts[row]
        is_one_piece = _size(text) <= WINDOW_BYTES and len(sentences(text)) < 2
        shortened[row] = len(text) > MOST_CHARACTERS or is_one_piece
    return shortened


def read_on(task: Task, openings: Reading, is_long: np.ndarray, read: Reader) -> Reading:
    """`openings` is what the encoders make of the texts as they are. Only the rows that are long change."""
    if not is_long.any():
        return openings
    whole = _each_array(openings, np.copy)
    for block in _blocks(openings.texts, np.flatnonzero(is_long)):
        later = read([sentence for of_text in block.values() for sentence in of_text])
        start = 0
        for row, of_text in block.items():
            rows = slice(start, start + len(of_text))
            _merge(task, whole, row, _each_array(later, itemgetter(rows)), of_text)
            start = rows.stop
    return whole


def _blocks(texts: list[str], rows: np.ndarray) -> Iterator[dict[int, list[str]]]:
    """The later sentences of these rows, a few rows at a time."""
    block: dict[int, list[str]] = {}
    count = 0
    for row in rows:
        if later := later_sentences(texts[row]):
            block[row] = later
            count += len(later)
        if count >= BLOCK_SENTENCES:
            yield block
            block = {}
            count = 0
    if block:
        yield block


def _merge(task: Task, whole: Reading, row: int, later: Reading, texts: list[str]) -> None:
    """Add its later sentences to that row of `whole`."""
    logits = centred(task, np.vstack([whole.logits[row], later.logits]))
    weights = _weights(logits, texts)

    def mix_into(array: np.ndarray, of_later: np.ndarray) -> None:
        array[row] = weights[0] * array[row] + weights[1:] @ of_later

    if task.kind == "multi-label":  # any one sentence can bring a label, but among many some will by chance
        whole.logits[row] = np.maximum(logits[0], logits[1:].max(0) - np.log(len(logits)))
    else:
        whole.logits[row] = weights @ logits
    mix_into(whole.points.features, later.points.features)
    mix_into(whole.points.meaning, later.points.meaning)
    whole.points.meaning[row] = unit(whole.points.meaning[row])
    if whole.head_scores is not None and later.head_scores is not None:
        mix_into(whole.head_scores, later.head_scores)
    chief = weights.argmax() - 1
    if chief >= 0 and whole.neighbours and later.neighbours:
        whole.neighbours.rows[row] = later.neighbours.rows[chief]
        whole.neighbours.similarities[row] = later.neighbours.similarities[chief]


def _weights(logits: np.ndarray, sentences: list[str]) -> np.ndarray:
    """Of the opening, whose logits come first, and of each later sentence. They add up to 1."""

    def decidedness(logits: np.ndarray) -> np.ndarray:
        return logits.max(-1).clip(1e-3)

    among_later = decidedness(logits[1:]) ** SENTENCE_POWER * np.sqrt([_size(sentence) for sentence in sentences])
    among_later /= among_later.sum()
    opening = OPENING_WEIGHT * decidedness(logits[0]) ** OPINION_POWER
    later = decidedness(among_later @ logits[1:]) ** OPINION_POWER
    return np.append(opening, later * among_later) / (opening + later)


def _each_array(reading: Reading, change: Callable[[np.ndarray], np.ndarray]) -> Reading:
    neighbours = reading.neighbours
    return replace(
        reading,
        logits=change(reading.logits),
        points=Points(*map(change, reading.points)),
        neighbours=neighbours and Neighbours(change(neighbours.rows), change(neighbours.similarities)),
        head_scores=None if reading.head_scores is None else change(reading.head_scores),
    )


def _size(text: str) -> int:
    return len(text.encode())
