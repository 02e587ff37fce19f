"""The measures of an encoder, by their exact properties."""

import numpy as np
import pytest
from scipy.stats import ortho_group

from parc.analysis.encoders import language_id, linear_cka, overlap


@pytest.mark.parametrize("seed", range(5))
def test_cka_is_its_formula_and_ignores_rotation_scale_and_shift(seed):
    random = np.random.default_rng(seed)
    x, y = random.normal(size=(2, 40, 12))
    rotation = ortho_group.rvs(12, random_state=random)
    a = x - x.mean(0)
    b = y[:, :7] - y[:, :7].mean(0)
    norm = np.linalg.norm
    assert linear_cka(x, y[:, :7]) == pytest.approx(norm(b.T @ a) ** 2 / norm(a.T @ a) / norm(b.T @ b))
    assert linear_cka(x, x) == pytest.approx(1) == linear_cka(x, 3 * x @ rotation + 5)
    assert linear_cka(x, y) == pytest.approx(linear_cka(0.1 * y @ rotation - 2, x))
    assert linear_cka(x, x * np.arange(12)) < 0.95


def test_overlap_counts_types_and_tokens_without_the_unknown_one():
    assert overlap([[1, 1, 1, 2], [3, 0, 0]], [[1, 0], [9]], 0) == {"type_overlap": 1 / 3, "token_overlap": 3 / 5}
    assert set(overlap([[1, 2, 2]], [[2], [1, 5]], None).values()) == {1}
    assert set(overlap([[1, 0]], [[2, 0]], 0).values()) == {0}


def test_the_language_probe_is_scored_on_sentences_that_it_has_not_seen():
    states = np.random.default_rng(0).normal(size=(200, 150))
    languages = np.arange(200) // 100
    held_out = np.arange(200) % 2 == 0
    assert language_id(states, languages, held_out) < 0.65
    assert language_id(states + languages[:, None], languages, held_out) == 1
