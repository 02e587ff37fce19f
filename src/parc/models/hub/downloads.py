"""Models from the hub, in the hub client's own cache. A record of their checksums stands beside them."""

import json
import os
import sys
from pathlib import Path
from typing import Any

from huggingface_hub import constants
lazy from huggingface_hub import hf_hub_download, snapshot_download
lazy from huggingface_hub.errors import GatedRepoError, HfHubHTTPError, RevisionNotFoundError
lazy from huggingface_hub.utils import disable_progress_bars

from parc.errors import ParcError
from parc.storage.checksums import checksum, damaged_files
from parc.storage.files import read_json, write_text
lazy from parc.models.hub.copies import Copy

# Neither pickles (.bin, .pt) nor code are ever fetched.
SUFFIXES = (".json", ".safetensors", ".txt", ".model", ".spm")
EXPORTS = ("onnx/", "openvino/", "coreml/")


def commit_of(repository: str, branch: str) -> str:
    """That of the copy on this machine, or else the hub's latest."""
    if (known := _home_of(repository) / "refs" / branch).is_file():
        return known.read_text("utf-8").strip()
    try:
        return Path(hf_hub_download(repository, "config.json", revision=branch)).parent.name
    except Exception as error:  # the client's errors share no base class
        raise _unreachable(repository if branch == "main" else f"{repository}@{branch}", error) from None


def snapshot(repository: str, commit: str, weightless: bool) -> Path:
    folder = _home_of(repository) / "snapshots" / commit
    record = _home_of(repository) / f"parc-{commit}.json"
    if _is_whole(folder, record):
        return folder
    try:
        names = _download(repository, commit, weightless)
    except Exception as error:
        _require_whole_copy(folder, repository, commit, weightless, error)
        return folder
    if not weightless and os.access(record.parent, os.W_OK):  # a shared model cache may be read-only
        write_text(record, json.dumps({name: checksum(folder / name) for name in names}))
    return folder


def _require_whole_copy(folder: Path, repository: str, commit: str, weightless: bool, error: Exception) -> None:
    """After a failed download: another program's copy will do, but not a part of one, or of ours."""
    if not folder.is_dir():
        raise _unreachable(repository, error) from None
    if missing := Copy(folder, repository, commit, weightless).missing():
        raise _unreachable(repository, error, f", and the copy here lacks {', '.join(missing)}") from None


def _is_whole(folder: Path, record: Path) -> bool:
    """A damaged file is deleted."""
    try:
        checksums = {folder / name: recorded for name, recorded in read_json(record).items()}
        damaged = damaged_files(checksums, record, thorough=False)
    except OSError, ValueError:
        return False
    for path in damaged:
        print(f"{path} is damaged, and will be downloaded again.", file=sys.stderr)
        path.resolve().unlink()
        path.unlink(missing_ok=True)
    return not damaged


def _download(repository: str, commit: str, weightless: bool) -> list[str]:
    ignored = [f"{export}*" for export in EXPORTS]
    if weightless:
        ignored.append("*.safetensors")
    wanted: dict[str, Any] = {
        "revision": commit,
        "allow_patterns": [f"*{suffix}" for suffix in SUFFIXES],
        "ignore_patterns": ignored,
    }
    with disable_progress_bars():
        files = snapshot_download(repository, dry_run=True, **wanted)
    if size := sum(file.file_size or 0 for file in files if file.will_download):
        print(f"Downloading {repository} from huggingface.co: {size / 1e6:,.0f} MB, once.", file=sys.stderr)
    folder = Path(snapshot_download(repository, **wanted))
    names = [file.filename for file in files]
    if not all((folder / name).is_file() for name in names):  # the client, once cut off, returns what it has
        raise ConnectionError(repository)
    return names


def _home_of(name: str) -> Path:
    # The documented layout, as importing the client's own function for it would cost more than a cached job.
    return Path(constants.HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"


def _unreachable(name: str, error: BaseException, detail: str = "") -> ParcError:
    cause = error
    while not isinstance(cause, HfHubHTTPError) and cause.__cause__:  # the client wraps the hub's refusal
        cause = cause.__cause__
    status = cause.response.status_code if isinstance(cause, HfHubHTTPError) else None
    token = "set HF_TOKEN to an access token that may read it"
    if isinstance(cause, GatedRepoError):
        remedy = f"It is gated: accept its terms on its page at huggingface.co, and {token}."
    elif isinstance(cause, RevisionNotFoundError):
        remedy = "It has no such revision. Check what stands after the @."
    elif status in (401, 403, 404):
        remedy = f"Check the name, or give a folder. If the model is private or gated, {token}."
    else:
        remedy = (
            "Check the name and the network, or give a folder. "
            "For a machine with no network, run the target `fetch` on one that has."
        )
    return ParcError(f"Cannot get the model {name!r} ({type(error).__name__}){detail}. {remedy}")
