"""Match a translation to its source when rows were dropped from it and no ids were kept."""

import re

import numpy as np
import polars as pl

from parc.datasets.rows import joined

ANCHORS = re.compile(r"\d+|[A-Z][A-Za-z]{2,}")  # numbers and names mostly come through unchanged
LABEL_MISMATCH_COST = 10


def find_source_rows(translated: pl.DataFrame, source: pl.DataFrame) -> np.ndarray:
    """Each translated row's position in the source: the best in-order match of labels, lengths and names."""
    dropped = len(source) - len(translated)
    if dropped <= 0:
        return np.arange(len(translated)).clip(max=len(source) - 1)
    costs = _path_costs(translated, source, dropped)
    positions = np.arange(len(translated))
    skipped = dropped
    for row in reversed(range(len(translated))):
        skipped = int(costs[row + 1, : skipped + 1].argmin())
        positions[row] += skipped
    return positions


def _path_costs(translated: pl.DataFrame, source: pl.DataFrame, dropped: int) -> np.ndarray:
    """The least cost of matching the first rows, by their count and by how many source rows were skipped."""
    texts = joined(translated).fill_null("").to_list()
    source_texts = joined(source).fill_null("").to_list()
    lengths = np.log1p([len(text) for text in texts])
    source_lengths = np.log1p([len(text) for text in source_texts])
    lengths -= np.median(lengths) - np.median(source_lengths)
    source_anchors = [set(ANCHORS.findall(text)) for text in source_texts]
    source_labels = source["label"].to_numpy()

    costs = np.zeros((len(texts) + 1, dropped + 1))
    for row, (text, label) in enumerate(zip(texts, translated["label"], strict=True)):
        window = slice(row, row + dropped + 1)
        anchors = set(ANCHORS.findall(text))
        shared_anchors = np.array([len(anchors & other) for other in source_anchors[window]]).clip(max=2)
        length_gap = np.abs(source_lengths[window] - lengths[row]).clip(max=1)
        label_cost = LABEL_MISMATCH_COST * (source_labels[window] != label)
        costs[row + 1] = np.minimum.accumulate(costs[row]) + (length_gap - shared_anchors + label_cost)
    return costs
