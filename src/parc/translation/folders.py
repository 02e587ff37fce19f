"""A folder of translations for each translator. Its `translator.json` says whose they are."""

import json
import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from filelock import FileLock

from parc.errors import ParcError
from parc.models.hub import resolve
from parc.storage.files import digest, read_json, write_text
from parc.translation.codes import table_code
from parc.translation.settings import TranslatorSettings

log = logging.getLogger(__name__)

RECORD = "translator.json"
CREDENTIAL = re.compile(r"key|token|secret|pass|pwd|auth|sig|user|mail|^(?:de|code)$", re.I)  # a URL parameter's name


@dataclass(frozen=True)
class TranslatorFolder:
    path: Path
    identity: str | None  # None if the model is out of reach, and the folder does not record it
    service: str | None

    def store(self, codes: Sequence[str]) -> Path:
        """The file for a pair of the translator's codes. It may be named by the language table's codes instead."""
        path = self._file(codes)
        by_table = self._file([table_code(self.service, code) for code in codes])
        if by_table.exists() and not path.exists():
            return by_table
        return path

    def _file(self, codes: Sequence[str]) -> Path:
        return self.path / f"{_file_name('-'.join(codes))}.jsonl"


def find_folder(root: Path, settings: TranslatorSettings) -> TranslatorFolder:
    """Where this translator's translations are, or will be. Writes nothing.

    The first translator to use a name gets the folder of that name, with what it holds. A later one gets a suffix.
    """
    first = root / _folder_name(settings)
    try:
        identity = _identity(settings)
    except ParcError:
        # Translations outlive their model, as long as there is no doubt about which are meant.
        if not first.is_dir() or any(root.glob(f"{first.name}-*")):
            raise
        return TranslatorFolder(first, _recorded_identity(first), settings.service)
    suffixed = root / f"{first.name}-{digest(identity)[:8]}"
    if suffixed.is_dir() or _recorded_identity(first) not in (None, identity):
        return TranslatorFolder(suffixed, identity, settings.service)
    return TranslatorFolder(first, identity, settings.service)


def claim_folder(root: Path, settings: TranslatorSettings) -> TranslatorFolder:
    """The same folder, made and recorded as this translator's."""
    folder = find_folder(root, settings)
    if folder.identity is None or (folder.path / RECORD).exists():
        return folder
    folder.path.mkdir(parents=True, exist_ok=True)
    with FileLock(folder.path / f".{RECORD}.lock"):
        if not (folder.path / RECORD).exists():
            if any(folder.path.glob("*.jsonl")):
                log.info("The translations in %s are taken to be those of %s.", folder.path, folder.identity)
            write_text(folder.path / RECORD, json.dumps({"identity": folder.identity}) + "\n")
    if _recorded_identity(folder.path) != folder.identity:  # another run's translator came first
        return claim_folder(root, settings)
    return folder


def _folder_name(settings: TranslatorSettings) -> str:
    if settings.model:
        return f"{_file_name(Path(settings.model).name)}-{digest(settings.model)[:6]}"
    return str(settings.service)


def _file_name(text: str) -> str:
    return re.sub(r"[^\w-]+", "_", text)


def _identity(settings: TranslatorSettings) -> str:
    """Changes with a model's files or revision, and with a service's address, but not with its credentials."""
    if settings.model:
        return resolve(settings.model).identity
    if not settings.url:
        return str(settings.service)
    url = urlsplit(settings.url)
    host = url.netloc.rpartition("@")[2].lower()
    parameters = sorted(pair for pair in parse_qsl(url.query) if not CREDENTIAL.search(pair[0]))
    # The rest of the address may hold a token under any name, so only its digest is recorded.
    return f"{settings.service}@{host}/{digest([url.path.rstrip('/'), parameters])[:8]}"


def _recorded_identity(folder: Path) -> str | None:
    path = folder / RECORD
    if not path.exists():
        return None
    try:
        return str(read_json(path)["identity"])
    except ValueError, KeyError, TypeError:
        raise ParcError(
            f"{path} is damaged. Restore it, or delete it if the config's translator made that folder's translations."
        ) from None
