import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from parc.storage import cache as module
from parc.storage.cache import Cache, keys_of


def fetch(cache, numbers, stop_after=None):
    numbers = np.asarray(numbers)

    def compute(missing):
        for done, at in enumerate(missing):
            if done == stop_after:
                raise KeyboardInterrupt
            yield np.array([done]), np.full((1, 8), numbers[at], np.float32)

    values = cache.fetch(keys_of(str(number).encode() for number in numbers), compute)
    np.testing.assert_array_equal(values[:, 7], numbers)


def test_each_key_is_computed_once_across_calls_and_processes(tmp_path):
    random, seen, computed = np.random.default_rng(0), set(), 0
    for _ in range(4):
        cache = Cache(tmp_path, "kind", ["scope"])
        for _ in range(12):
            numbers = random.integers(0, 3000, random.integers(1, 120))
            fetch(cache, numbers)
            seen.update(numbers)
        computed += cache.counts["computed"]
    assert computed == len(seen)


def test_another_scope_shares_nothing(tmp_path):
    fetch(Cache(tmp_path, "kind", ["a"]), [1])
    fetch(other := Cache(tmp_path, "kind", ["b"]), [1])
    assert other.counts["computed"] == 1


def test_an_interrupted_run_keeps_its_work(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        fetch(Cache(tmp_path, "kind", []), range(10), stop_after=6)
    fetch(resumed := Cache(tmp_path, "kind", []), range(10))
    assert resumed.counts == {"cached": 6, "computed": 4}


@pytest.mark.parametrize("seed", range(25))
def test_a_damaged_part_is_never_trusted(tmp_path, seed):
    fetch(Cache(tmp_path, "kind", []), range(50))
    (part,) = tmp_path.rglob("*.parquet")
    content, random = bytearray(part.read_bytes()), np.random.default_rng(seed)
    at = random.integers(len(content))
    content[at] ^= 0xFF
    part.write_bytes(content if seed % 5 else content[:at])
    fetch(Cache(tmp_path, "kind", []), range(50))
    fetch(mended := Cache(tmp_path, "kind", []), range(50))
    assert mended.counts["computed"] == 0


def test_writers_can_share_a_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(module, "PART_BYTES", 256)
    with ThreadPoolExecutor(4) as threads:
        list(
            threads.map(lambda start: fetch(Cache(tmp_path, "kind", []), range(start, start + 100)), range(0, 200, 25))
        )
    fetch(reader := Cache(tmp_path, "kind", []), range(275))
    assert reader.counts["computed"] == 0


def test_a_cache_that_cannot_be_written_is_done_without(tmp_path, caplog):
    (tmp_path / "kind").write_text("a file where the folder should be")
    fetch(Cache(tmp_path, "kind", []), range(5))
    assert "going on without it" in caplog.text


def test_writing_and_reading_a_part_imports_no_pandas(tmp_path):
    code = """
import pathlib, sys, numpy as np
from parc.storage import parts
path, vectors = pathlib.Path(sys.argv[1]), np.arange(6, dtype=np.float32).reshape(3, 2).T
parts.save_part(np.array([b"a", b"b"], parts.KEY), vectors, path)
print((parts.read_vectors(path) == vectors).all(), "pandas" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path / "part"], text=True) == "True False\n"
