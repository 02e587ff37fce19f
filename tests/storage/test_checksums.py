import os

import numpy as np
import pytest

from parc.storage import checksums
from parc.storage.checkpoint_store import CheckpointStore
from parc.storage.checksums import forget_checksum, is_damaged, record_checksum


@pytest.mark.parametrize("thorough", [True, False])
def test_damage_is_noticed_while_a_checksum_is_recorded(tmp_path, thorough):
    output = tmp_path / "rows.parquet"
    assert not is_damaged(output, thorough)
    output.write_bytes(b"whole")
    record_checksum(output)
    assert not is_damaged(output, thorough)
    output.write_bytes(b"w4ole")
    os.utime(output, (1, 1))
    assert is_damaged(output, thorough)
    forget_checksum(output)
    assert not is_damaged(output, thorough)


def test_a_quick_check_reads_no_file_that_is_untouched(tmp_path, monkeypatch):
    output = tmp_path / "rows.parquet"
    output.write_bytes(b"whole")
    record_checksum(output)
    later = output.stat().st_ctime + 5
    os.utime(tmp_path / ".rows.parquet.digest", (later, later))
    monkeypatch.setattr(checksums, "checksum", lambda _: "read")
    assert not is_damaged(output, thorough=False)
    assert is_damaged(output)


def test_a_store_keeps_the_latest_version_and_deletes_a_damaged_one(tmp_path, caplog):
    store = CheckpointStore(tmp_path)
    for value in (1, 2, 2):
        store.put("name", {"weight": np.array([value])})
    assert store.get("name")["weight"] == [2]
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-1] + b"!")
    assert store.get("name") is None
    assert "is damaged" in caplog.text and not file.exists()


def test_a_store_that_cannot_be_written_is_done_without(tmp_path, caplog):
    (tmp_path / "kind").write_text("a file where the folder should be")
    store = CheckpointStore(tmp_path / "kind" / "scope")
    for name in "ab":
        store.put(name, {"weight": np.ones(1)})
    assert caplog.text.count("going on without it") == 1
    assert store.get("a") is None
