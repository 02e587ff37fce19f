"""What an output of `parc classify` was labelled with, so that `review` and `summary` need not be told again.

A record lies in the user's cache, under the digest of the output's bytes. It holds the codebook, and no row's text.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from parc.storage.cache_folder import CacheFolder
from parc.storage.files import digest_files, read_json

FORMAT = 1
FOLDER = "records"
FILE = "record.json"


@dataclass(frozen=True)
class LabelRecord:
    descriptions: Mapping[str, str]  # of every class, in order. A class with no description has its own name
    kind: str  # of the task
    other: str | None  # the name for "none of these". In a multi-label task it is no class
    text_column: str
    text_b_column: str | None
    sheets: Sequence[str]  # those that were labelled, if the output is a copy of a workbook
    columns: Mapping[str, str]  # from our name for each column that was added, to its name in the file


def write_record(cache: Path | None, output: Path, record: LabelRecord) -> None:
    """With no cache, nothing is kept."""
    if cache is not None:
        text = json.dumps({"format": FORMAT, **asdict(record)}, indent=1)
        CacheFolder(_folder(cache, output)).write_text(FILE, text)


def read_record(cache: Path | None, output: Path) -> LabelRecord | None:
    """None for a file that has changed or was labelled elsewhere, and for a damaged record or a later format."""
    if cache is None or not output.is_file():
        return None
    try:
        stored = read_json(_folder(cache, output) / FILE)
        if stored.pop("format") != FORMAT:
            return None
        return LabelRecord(**stored)
    except OSError, ValueError, KeyError, TypeError, AttributeError:
        return None


def _folder(cache: Path, output: Path) -> Path:
    return cache / FOLDER / digest_files([output])
