"""The rotation of one language's vectors onto another's."""

import numpy as np
import pytest
from scipy.linalg import orthogonal_procrustes
from scipy.stats import ortho_group

from parc.alignment.procrustes import fit_procrustes, map_source, map_target, procrustes
from parc.analysis.encoders import precision_at_one


@pytest.fixture(params=range(5))
def drawn(request):
    random = np.random.default_rng(request.param)
    return random.normal(size=(40, 12)), random.normal(size=(40, 12)), ortho_group.rvs(12, random_state=random)


def test_procrustes_is_orthogonal_optimal_and_recovers_a_rotation(drawn):
    x, y, rotation = drawn
    np.testing.assert_allclose(procrustes(x, y), orthogonal_procrustes(x, y)[0], atol=1e-9)
    np.testing.assert_allclose(procrustes(x, x @ rotation), rotation, atol=1e-9)
    moved = 2 * x @ rotation + 7
    alignment = fit_procrustes(x[:30], moved[:30], 0)
    assert precision_at_one(x[30:], moved[30:]) < 0.5
    assert precision_at_one(map_target(alignment, x[30:]), map_source(alignment, moved[30:])) == 1


def test_with_few_pairs_procrustes_leaves_unseen_directions_alone(drawn):
    x, y, _ = drawn
    found, unseen = procrustes(x[:3], y[:3], 0.1), np.linalg.svd(np.vstack([x[:3], y[:3]]))[2][6:]
    np.testing.assert_allclose(found @ found.T, np.eye(12), atol=1e-9)
    np.testing.assert_allclose(unseen @ found, unseen, atol=1e-9)
