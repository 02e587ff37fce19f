"""Translations, kept as they arrive: one JSON object a line, only ever appended to."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from tqdm import tqdm

from parc.errors import ParcError

FORMAT = 1


class Outcome(NamedTuple):
    source: str
    translation: str | None
    error: str | None = None


# Takes texts, and yields their outcomes in any order.
Translate = Callable[[list[str]], Iterable[Outcome]]


def stored(path: Path) -> Iterator[dict]:
    for line in path.read_bytes().splitlines() if path.exists() else []:
        try:
            entry = json.loads(line)
        except ValueError:  # the half of a line that a kill left behind
            continue
        if entry["format"] > FORMAT:
            raise ParcError(f"{path} was written by a later version of PARC. Upgrade to read it.")
        yield entry


def translations(path: Path, task: str, ids: Mapping[str, str], translate: Translate) -> dict[str, Outcome]:
    """The outcome for each text in `ids`, which maps it to its row. Only texts with no translation yet are sent.

    They are looked up by the text itself, so an added or moved row can never be given another row's translation.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        known = {
            one["source"]: Outcome(one["source"], one["translation"]) for one in stored(path) if one["translation"]
        }
        if missing := [text for text in ids if text not in known]:
            with path.open("a+b") as file:
                if file.tell() and os.pread(file.fileno(), 1, file.tell() - 1) != b"\n":
                    file.write(b"\n")
                for outcome in tqdm(translate(missing), path.stem, len(missing), delay=3, mininterval=5, leave=False):
                    entry = {"format": FORMAT, "task": task, "id": ids[outcome.source], **outcome._asdict()}
                    file.write(json.dumps(entry, ensure_ascii=False).encode() + b"\n")
                    file.flush()
                    known[outcome.source] = outcome
                os.fsync(file.fileno())
    return {text: known[text] for text in ids}
