"""The best dependency tree with one root, by the algorithm of Chu, Liu and Edmonds."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Contraction:
    """A cycle that its first word now stands for."""

    cycle: np.ndarray
    heads: np.ndarray  # of its words, within it
    entered_at: np.ndarray  # for each head outside, the word of the cycle that would take it
    left_from: np.ndarray  # for each word outside, its best head in the cycle


def best_heads(arcs: np.ndarray) -> np.ndarray:
    """From finite scores [words, 1 + words] of each word's head, the root first, to those heads."""
    count = len(arcs)
    scores = np.vstack([np.zeros(count + 1), arcs])  # the root gets a row, so that a number means one node
    np.fill_diagonal(scores[1:, 1:], -np.inf)
    heads = scores.argmax(1)
    if (heads[1:] == 0).sum() == 1 and _cycle(heads) is None:
        return heads[1:]
    scores[1:, 0] -= 1 + count * np.ptp(arcs)  # dearer than any tree, so that only one word takes the root
    heads = scores.argmax(1)
    contractions = []
    while (cycle := _cycle(heads)) is not None:
        contractions.append(_contract(scores, heads, cycle))
    for contraction in reversed(contractions):
        _expand(heads, contraction)
    return heads[1:]


def _cycle(heads: np.ndarray) -> np.ndarray | None:
    far_above = heads
    for _ in range(len(heads).bit_length()):
        far_above = far_above[far_above]
    cycle = [far_above.max()]  # whatever has not reached the root by now is going round
    if cycle[0] == 0:
        return None
    while heads[cycle[-1]] != cycle[0]:
        cycle.append(heads[cycle[-1]])
    return np.array(cycle)


def _contract(scores: np.ndarray, heads: np.ndarray, cycle: np.ndarray) -> Contraction:
    first = cycle[0]
    gains = scores[cycle] - scores[cycle, heads[cycle], None]
    contraction = Contraction(cycle, heads[cycle], cycle[gains.argmax(0)], cycle[scores[:, cycle].argmax(1)])
    is_in_cycle = np.zeros(len(heads), bool)
    is_in_cycle[cycle] = True
    scores[:, first] = scores[:, cycle].max(1)
    scores[:, cycle[1:]] = -np.inf
    scores[first] = np.where(is_in_cycle, -np.inf, gains.max(0))
    heads[is_in_cycle[heads]] = first
    heads[cycle] = 0  # out of the way, until they are expanded
    heads[first] = scores[first].argmax()
    return contraction


def _expand(heads: np.ndarray, contraction: Contraction) -> None:
    first = contraction.cycle[0]
    outer_head = heads[first]
    dependents = heads == first
    heads[dependents] = contraction.left_from[dependents]
    heads[contraction.cycle] = contraction.heads
    heads[contraction.entered_at[outer_head]] = outer_head
