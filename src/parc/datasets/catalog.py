"""The public data sets: which files make each pool, test set, dictionary and bitext."""

import csv
import hashlib
from dataclasses import dataclass
from functools import cache

from parc.storage.places import RESOURCES

GITHUB = "https://raw.githubusercontent.com"
TREEBANKS = f"{GITHUB}/UniversalDependencies"
# By how a path in a mirror starts: where the files under its top folder come from.
SOURCES = {
    "parc": f"{GITHUB}/ercong21/parc/5709ee6c54f21d7b0b01e99c9ef9e2de09579323/data/",
    "sib200": f"{GITHUB}/dadelani/sib-200/593cea88519930f776c1a4a1980b6a35b39dca57/data/annotated/",
    "gatitos": f"{GITHUB}/google-research/url-nlp/ec1cfc8ca7c1e26a59f122f4a2a5bb94910bfa15/gatitos/",
    "seed": f"{GITHUB}/openlanguagedata/seed/45849676b869d0d724e43d33aa01ec8899ff62f7/seed/",
    "afrisenti": f"{GITHUB}/afrisenti-semeval/afrisent-semeval-2023/5aec3cfcf87b59f885e98641f72e52182776429d/data/",
    "masakhanews": f"{GITHUB}/masakhane-io/masakhane-news/819be052e79e0a600e0ed4a7356594681cb5c4f3/data/",
    "ud/en_ewt": f"{TREEBANKS}/UD_English-EWT/15d613d8447b3478787d4c278730a1e48a945efb/",
    "ud/af_afribooms": f"{TREEBANKS}/UD_Afrikaans-AfriBooms/a6dd726120c8bf1a0f8fb40f6a9ca15e880a192a/",
    "ud/jv_csui": f"{TREEBANKS}/UD_Javanese-CSUI/f3baedde383bfe0364d56095ff24caee568fe0bb/",
    "ud/ta_mwtt": f"{TREEBANKS}/UD_Tamil-MWTT/aeb7e4ae69a064ee59fb48291a5c8771c4600c83/",
    "ud/te_mtg": f"{TREEBANKS}/UD_Telugu-MTG/fea14d143ec43ba42b0b82381b55fd509839a1a0/",
    "ud/tl_trg": f"{TREEBANKS}/UD_Tagalog-TRG/7151bec17280ebbfdb61f82126649f7b95216703/",
    "ud/uz_ut": f"{TREEBANKS}/UD_Uzbek-UT/90817bc520f0138e2903448eaf6bf41d097430b3/",
    "ud/wo_wtb": f"{TREEBANKS}/UD_Wolof-WTB/575a3ab64619a91de9950f01afb7c9f2d8cd28c4/",
    "ud/yo_ytb": f"{TREEBANKS}/UD_Yoruba-YTB/d07fe63b40512ac904a6519bae1658e9b05109ce/",
    "uner": f"{GITHUB}/UniversalNER/UNER_English-EWT/8ed072de2fd24022cc62458997fe96a8fe191ea4/",
    "uner/en_ewt-ud-train": f"{GITHUB}/UniversalNER/UNER_English-EWT/0c7ce0debb13a7d304da656f16309397e8ff36ef/",
    "masakhaner": f"{GITHUB}/masakhane-io/masakhane-ner/ba5843cd08aa491d5f96a5e809e71eb9ec461391/data/",
    "alignments": f"{GITHUB}/neulab/awesome-align/5f150d45bbe51e167daf0a84abebaeb07c3323d1/examples/",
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
