"""The public data sets: which files make each pool and test set."""

import csv
import hashlib
from dataclasses import dataclass
from functools import cache

from parc.storage.places import RESOURCES

SOURCES = {
    "parc": "https://raw.githubusercontent.com/ercong21/parc/5709ee6c54f21d7b0b01e99c9ef9e2de09579323/data/",
    "sib200": "https://raw.githubusercontent.com/dadelani/sib-200/593cea88519930f776c1a4a1980b6a35b39dca57/data/annotated/",
}


@dataclass(frozen=True)
class PublicSet:
    reader: str  # a function of parc.datasets.public
    rows: int
    translated: bool  # row by row, from the English set of the same split
    files: dict[str, str]  # the path in a mirror, and its checksum: a SHA-256, or `git:` and a blob id


@cache
def catalog(dataset: str) -> dict[tuple[str, str], PublicSet]:
    """A data set's parts, by split and language."""
    with (RESOURCES / "datasets.tsv").open(encoding="utf-8") as file:
        entries = [entry for entry in csv.DictReader(file, delimiter="\t") if entry["dataset"] == dataset]
    return {
        (entry["split"], entry["language"]): PublicSet(
            reader=entry["reader"],
            rows=int(entry["rows"]),
            translated=entry["translated"] == "yes",
            files=dict(zip(entry["files"].split(), entry["checksums"].split(), strict=True)),
        )
        for entry in entries
    }


def matches_checksum(content: bytes, checksum: str) -> bool:
    if checksum.startswith("git:"):
        blob = b"blob %d\0" % len(content) + content
        return checksum == f"git:{hashlib.sha1(blob).hexdigest()}"
    return checksum == hashlib.sha256(content).hexdigest()
