"""Which stored translations went into a translated set, so that planning can tell when any of them has changed."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from parc.storage.files import digest, write_text
from parc.translation.store import Outcome, read_store


@dataclass(frozen=True)
class UsedTranslations:
    revision: str  # as the job's stamp had it
    sources: list[str]  # digests of the texts
    translations: str  # a digest of what they were translated into


def record_used(output: Path, revision: str, outcomes: dict[str, Outcome]) -> None:
    translations = digest([outcome.translation for outcome in outcomes.values()])
    used = UsedTranslations(revision, list(map(digest, outcomes)), translations)
    write_text(_record_of(output), msgspec.json.encode(used).decode())


def revision_of(output: Path, store: Path) -> str:
    """It stays the same for as long as the store agrees with the output, so a job's own appending moves nothing."""
    stored = {digest(source): translation for source, translation in read_store(store).items()}
    try:
        used = msgspec.json.decode(_record_of(output).read_bytes(), type=UsedTranslations)
    except FileNotFoundError, msgspec.DecodeError:
        return ""
    now = digest([stored.get(source) for source in used.sources])
    if now == used.translations:
        return used.revision
    return digest([used.revision, now])


def _record_of(output: Path) -> Path:
    return output.with_name(f".{output.name}.used")
