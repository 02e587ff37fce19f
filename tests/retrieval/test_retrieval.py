import numpy as np
import oracle
import pytest

from parc.datasets.rows import as_pool, make_rows
from parc.retrieval import search
from parc.retrieval.leaks import leaked_rows, top_k_without
from parc.retrieval.prefilter import Prefilter
from parc.retrieval.search import top_k


def unit(random, count, width=24):
    vectors = random.normal(size=(count, width)).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("crowded", [None, 0.05, 1], ids=["fp32", "both", "bf16"])
def test_top_k_equals_brute_force_however_the_pool_is_cut(seed, crowded, monkeypatch):
    if crowded:
        for name, value in {"LONG_SEARCH": 0, "CROWDED": crowded, "cpu_has_bf16": lambda: True}.items():
            monkeypatch.setattr(search, name, value)
    random = np.random.default_rng(seed)
    monkeypatch.setattr(search, "QUERY_BLOCK", int(random.integers(1, 30)))
    monkeypatch.setattr(search, "POOL_BLOCK", int(random.integers(5, 200)))
    distinct, queries, k = unit(random, 150), unit(random, 40), int(random.integers(1, 35))
    copies = random.integers(0, len(distinct), 400)  # repeated rows tie, and the earlier must win
    exact = (queries.astype(np.float64) @ distinct.T.astype(np.float64))[:, copies]
    expected = np.argsort(-exact, axis=1, kind="stable")[:, :k]
    found = top_k(queries, np.split(distinct[copies], np.sort(random.integers(0, 400, 4))), k)
    np.testing.assert_array_equal(found.rows, expected)
    np.testing.assert_allclose(found.similarities, np.take_along_axis(exact, expected, 1), atol=1e-6)


def test_k_beyond_the_pool_gives_the_whole_pool():
    random = np.random.default_rng(0)
    queries, pool = unit(random, 3), unit(random, 2)
    found = top_k(queries, [pool], 4).rows
    np.testing.assert_array_equal(found[:, :2], oracle.nearest(queries, pool, 2))
    assert (found[:, 2:] == -1).all()


def test_a_query_retrieves_neither_itself_nor_its_source():
    pool = make_rows(["a", "b", "c", "a"], label=["x", "x", "x", "y"])
    queries = make_rows(["a", "translated", "new"], origin=[None, "b", None])
    leaked = leaked_rows(queries, pool)
    assert leaked == {0: {0, 3}, 1: {1}}
    vectors = np.eye(3, dtype=np.float32)
    assert top_k_without(vectors, [vectors[[0, 1, 2, 0]]], 3, leaked).rows.tolist() == [
        [1, 2, -1],
        [0, 2, 3],
        [2, 0, 1],
    ]


def test_pools_are_in_id_order_without_repeats():
    rows = make_rows(["x", "y", "x", None, "z"], id=["10", "9", "2", "3", "b"], label=["a"] * 5)
    assert as_pool(rows)["id"].to_list() == ["2", "9", "b"]


@pytest.mark.parametrize("spread", [1, 0.05])
def test_the_bf16_prefilter_never_loses_a_pair_that_reaches_its_floor(spread):
    random = np.random.default_rng(0)
    queries, pool = (search.unit(spread * unit(random, count, 8) + np.float32(0.3)) for count in (50, 4000))
    exact = queries @ pool.T
    floors = np.sort(exact, 1)[np.arange(50), random.integers(0, 4000, 50)]
    kept = np.zeros(exact.shape, bool)
    kept[Prefilter(queries)(Prefilter.halve(pool), floors)] = True
    assert kept[exact >= floors[:, None]].all() and not kept[exact < floors[:, None] - 0.03].any()
