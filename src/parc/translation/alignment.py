"""Match a translation to its source when rows were dropped from it and no ids were kept."""

import re

import numpy as np
import polars as pl

from parc.data.rows import joined

SURVIVORS = re.compile(r"\d+|[A-Z][A-Za-z]{2,}")  # numbers and names mostly come through unchanged


def align(translated: pl.DataFrame, source: pl.DataFrame) -> np.ndarray:
    """Each translated row's position in the source: the best in-order match of labels, lengths and names."""
    dropped = len(source) - len(translated)
    if dropped <= 0:
        return np.arange(len(translated)).clip(max=len(source) - 1)
    ours, theirs = (joined(rows).fill_null("").to_list() for rows in (translated, source))
    lengths = [np.log1p([len(text) for text in texts]) for texts in (ours, theirs)]
    lengths[0] -= np.median(lengths[0]) - np.median(lengths[1])
    names = [set(SURVIVORS.findall(text)) for text in theirs]
    labels = source["label"].to_numpy()
    costs = np.zeros((len(ours) + 1, dropped + 1))  # by row, and by how many source rows were skipped before it
    for row, (text, label) in enumerate(zip(ours, translated["label"], strict=True)):
        window, own = slice(row, row + dropped + 1), set(SURVIVORS.findall(text))
        shared = np.array([len(own & other) for other in names[window]])
        cost = (
            np.abs(lengths[1][window] - lengths[0][row]).clip(max=1)
            - shared.clip(max=2)
            + 10 * (labels[window] != label)
        )
        costs[row + 1] = np.minimum.accumulate(costs[row]) + cost
    skipped, positions = dropped, np.arange(len(ours))
    for row in reversed(range(len(ours))):
        skipped = int(costs[row + 1, : skipped + 1].argmin())
        positions[row] += skipped
    return positions
