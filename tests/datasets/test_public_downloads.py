import re

import pytest
from servers import serving

from parc.datasets.catalog import catalog
from parc.datasets.public import fetch
from parc.errors import ParcError

HELLO = "git:ce013625030ba8dba906f756967f9e9ca394464a"  # echo hello | git hash-object --stdin


def test_a_download_is_checked_by_its_git_blob_id():
    replies = ["hallo\n", "hello\n", "hello\n"]
    with serving(lambda _: (200, replies.pop(0))) as server:
        sources = {"set": server.url}
        with pytest.raises(ParcError, match="does not match its checksum"):
            fetch("set/pool.txt", HELLO, sources)
        path = fetch("set/pool.txt", HELLO, sources)
        assert fetch("set/pool.txt", HELLO, sources).read_bytes() == b"hello\n"
        assert len(server.requests) == 2
        path.write_text("damaged")
        assert fetch("set/pool.txt", HELLO, sources).read_bytes() == b"hello\n"


@pytest.mark.parametrize(
    "dataset",
    [
        "amazon",
        "ag_news",
        "xnli",
        "sib200",
        "sib200-dev",
        "afrisenti",
        "afrisenti-dev",
        "masakhanews",
        "masakhanews-dev",
        "brighter",
        "brighter-dev",
        "gatitos",
        "seed",
    ],
)
def test_every_public_file_has_a_checksum(dataset):
    checksums = [checksum for part in catalog(dataset).values() for checksum in part.files.values()]
    assert checksums
    assert all(re.fullmatch("[0-9a-f]{64}|git:[0-9a-f]{40}", checksum) for checksum in checksums)
