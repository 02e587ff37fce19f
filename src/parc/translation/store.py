"""Translations, kept as they arrive: one JSON object a line, only ever appended to.

People correct these files. A hidden journal beside each holds digests of what the translator wrote, which is how a
correction is told from an appended line.
"""

import json
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, BinaryIO

import regex
from filelock import FileLock

from parc.errors import ParcError
from parc.progress import progress
from parc.storage.files import digest

FORMAT = 1
WRITTEN_LINE = regex.compile(rb'\{"format": \d+(?:, "\w+": (?:null|"(?:[^"\\]|\\.)*+"))*\}')
JOURNAL_LINE = re.compile(rb"([0-9a-f]{16}) ([0-9a-f]{16})")
# MyMemory puts these where the translation belongs.
ERROR_NOTICE = re.compile(
    r"INVALID (?:(?:SOURCE|TARGET) LANGUAGE|LANGUAGE PAIR|EMAIL PROVIDED)|PLEASE SELECT TWO DISTINCT LANGUAGES"
    r"|NO QUERY SPECIFIED|QUERY LENGTH LIMIT EXCEE?DEE?D|MYMEMORY WARNING|YOU USED ALL AVAILABLE FREE TRANSLATIONS"
)


@dataclass(frozen=True)
class Outcome:
    source: str
    translation: str | None
    error: str | None = None


# Takes texts, and yields their outcomes in any order.
Translate = Callable[[list[str]], Iterable[Outcome]]


def is_error_notice(source: str, translation: str) -> bool:
    return bool(ERROR_NOTICE.search(translation)) and not ERROR_NOTICE.search(source.upper())


def translations(path: Path, task: str, ids: Mapping[str, str], translate: Translate) -> dict[str, Outcome]:
    """The outcome for each text in `ids`, which maps it to its row. Only texts with no translation yet are sent.

    They are looked up by the text itself, so an added or moved row can never be given another row's translation.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):
        stored = read_store(path)
        outcomes = {text: Outcome(text, stored[text]) for text in ids if text in stored}
        missing = [text for text in ids if text not in stored]
        if missing:
            outcomes |= _append(path, task, ids, translate(missing), len(missing))
    return {text: outcomes[text] for text in ids}


def read_store(path: Path) -> dict[str, str]:
    """Each text's translation. Writes nothing."""
    return _read_translations(path, _read_journal(path))


def _append(
    path: Path, task: str, ids: Mapping[str, str], arriving: Iterable[Outcome], count: int
) -> dict[str, Outcome]:
    outcomes = {}
    with _appending(path) as file, _appending(_journal_path(path)) as journal, progress(path.stem, count) as bar:
        for outcome in arriving:
            entry = {"format": FORMAT, "task": task, "id": ids[outcome.source], **asdict(outcome)}
            _write_line(file, json.dumps(entry, ensure_ascii=False))
            if outcome.translation:
                _write_line(journal, f"{digest(outcome.source)} {digest(outcome.translation)}")
            outcomes[outcome.source] = outcome
            bar.update()
    return outcomes


@contextmanager
def _appending(path: Path) -> Iterator[BinaryIO]:
    with path.open("a+b") as file:
        if file.tell():  # an editor or a kill may have left the last line open
            file.seek(-1, os.SEEK_END)
            if file.read() != b"\n":
                file.write(b"\n")
        yield file
        file.flush()
        os.fsync(file.fileno())


def _write_line(file: BinaryIO, line: str) -> None:
    file.write(line.encode() + b"\n")
    file.flush()


def _journal_path(path: Path) -> Path:
    return path.with_name(f".{path.stem}.journal")


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.exists() else b""


def _read_journal(path: Path) -> dict[str, list[str]]:
    """By a source's digest, the digests of the translations that were written for it, in order."""
    journal = defaultdict(list)
    for source, translation in JOURNAL_LINE.findall(_content(_journal_path(path))):
        journal[source.decode()].append(translation.decode())
    return dict(journal)


def _read_translations(path: Path, journal: Mapping[str, list[str]]) -> dict[str, str]:
    """Of several lines for one source the last counts, but the translator's never overrides a person's."""
    stored: dict[str, str] = {}
    seen = set()  # a second copy of the translator's line is a person's
    for source, translation in _entries(path):
        if not translation or not translation.strip() or is_error_notice(source, translation):
            continue
        by_translator = (source, translation) not in seen and digest(translation) in journal.get(digest(source), [])
        seen.add((source, translation))
        if source not in stored or not by_translator:
            stored[source] = translation
    return stored


def _entries(path: Path) -> Iterator[tuple[str, str | None]]:
    for number, raw in enumerate(_content(path).splitlines(), 1):
        line = raw.strip(b" \t\0").removeprefix(b"\xef\xbb\xbf")  # a power cut can leave zeros, and an editor a BOM
        place = f"{path}, line {number}"
        if not line:
            continue
        try:
            entry = json.loads(line.decode())
        except ValueError as error:
            if not _is_cut_short(line):
                raise _unreadable(place, error) from None
            entry = _completed(line)
            if entry is None:
                continue
        yield _checked(place, entry)


def _is_cut_short(line: bytes) -> bool:
    """Whether it is the start of a line as a job writes it, which is all that a kill can leave."""
    return not line.endswith(b"}") and bool(WRITTEN_LINE.fullmatch(line, partial=True))


def _completed(line: bytes) -> dict[str, Any] | None:
    """A line that lacks only its closing brace may be a person's, and its translation is whole either way."""
    with suppress(ValueError):
        entry = json.loads(line.decode() + "}")
        if "translation" in entry:
            return entry
    return None


def _unreadable(place: str, error: ValueError) -> ParcError:
    if isinstance(error, json.JSONDecodeError):
        return ParcError(
            f"{place} is not valid JSON ({error.msg}, column {error.colno}). Mend the line, or delete it. "
            'Inside a text, write \\" for a quote and \\n for a line break.'
        )
    return ParcError(f"{place} is not UTF-8. Save the file as UTF-8.")


def _checked(place: str, entry: Any) -> tuple[str, str | None]:
    match entry:
        case {"format": int(version)} if version > FORMAT:
            raise ParcError(f"{place} was written by a later version of PARC. Upgrade to read it.")
        case {"source": str(source), "translation": str() | None as translation}:
            return source, translation
    raise ParcError(
        f'{place} needs a "source" and a "translation", each a text in quotes. Mend the line, or delete it.'
    )
