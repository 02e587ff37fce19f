"""The public data sets: which files make each pool, test set, dictionary and bitext."""

import csv
import hashlib
from dataclasses import dataclass
from functools import cache

from parc.storage.places import RESOURCES

GITHUB = "https://raw.githubusercontent.com"
# By a mirror's top folder: where its files come from.
SOURCES = {
    "parc": f"{GITHUB}/ercong21/parc/5709ee6c54f21d7b0b01e99c9ef9e2de09579323/data/",
    "sib200": f"{GITHUB}/dadelani/sib-200/593cea88519930f776c1a4a1980b6a35b39dca57/data/annotated/",
    "gatitos": f"{GITHUB}/google-research/url-nlp/ec1cfc8ca7c1e26a59f122f4a2a5bb94910bfa15/gatitos/",
    "seed": f"{GITHUB}/openlanguagedata/seed/45849676b869d0d724e43d33aa01ec8899ff62f7/seed/",
    "afrisenti": f"{GITHUB}/afrisenti-semeval/afrisent-semeval-2023/5aec3cfcf87b59f885e98641f72e52182776429d/data/",
    "masakhanews": f"{GITHUB}/masakhane-io/masakhane-news/819be052e79e0a600e0ed4a7356594681cb5c4f3/data/",
    "ud": f"{GITHUB}/UniversalDependencies/UD_English-EWT/15d613d8447b3478787d4c278730a1e48a945efb/",
    "brighter": (
        f"{GITHUB}/emotion-analysis-project/SemEval2025-Task11/513a7e8bef7ef6370ac416ced97efba338c47c97/"
        "task-dataset/semeval-2025-task11-dataset/"
    ),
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
