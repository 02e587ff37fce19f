"""Models from the hub, in the hub client's own cache. A receipt of their digests stands beside them."""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from parc.data.files import digest_files, read_json, write_text
from parc.errors import ParcError

# Neither pickles (.bin, .pt) nor code are ever fetched.
SUFFIXES = (".json", ".safetensors", ".txt", ".model", ".spm")
EXPORTS = ("onnx/", "openvino/", "coreml/")


def commit_of(repository: str, branch: str) -> str:
    """That of the copy on this machine, or else the hub's latest."""
    if (known := _home_of(repository) / "refs" / branch).exists():
        return known.read_text("utf-8").strip()
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, "config.json", revision=branch)).parent.name
    except Exception as error:  # the client's errors share no base class
        raise _unreachable(repository, error) from None


def snapshot(repository: str, commit: str, weightless: bool) -> Path:
    folder, receipt = _home_of(repository) / "snapshots" / commit, _home_of(repository) / f"parc-{commit}.json"
    if _is_whole(folder, receipt):
        return folder
    try:
        names = _download(repository, commit, weightless)
    except Exception as error:
        if any(folder.glob("tokenizer*" if weightless else "*.safetensors")):  # offline, with another program's copy
            return folder
        raise _unreachable(repository, error) from None
    if not weightless and os.access(receipt.parent, os.W_OK):  # a shared model cache may be read-only
        write_text(receipt, json.dumps({name: digest_files([folder / name]) for name in names}))
    return folder


def _is_whole(folder: Path, receipt: Path) -> bool:
    """A file is read again only if it was touched after the receipt, and is deleted if it has changed."""
    try:
        digests, checked = read_json(receipt), receipt.stat().st_mtime_ns
        touched = [name for name in digests if (folder / name).stat().st_ctime_ns >= checked]
    except (OSError, ValueError):
        return False
    damaged = [folder / name for name in touched if digest_files([folder / name]) != digests[name]]
    for path in damaged:
        print(f"{path} is damaged, and will be downloaded again.", file=sys.stderr)
        path.resolve().unlink()
        path.unlink(missing_ok=True)
    if touched and not damaged:
        with suppress(OSError):
            receipt.touch()
    return not damaged


def _download(repository: str, commit: str, weightless: bool) -> list[str]:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    wanted: dict[str, Any] = {
        "revision": commit,
        "allow_patterns": [f"*{suffix}" for suffix in SUFFIXES],
        "ignore_patterns": [f"{export}*" for export in EXPORTS] + ["*.safetensors"] * weightless,
    }
    with disable_progress_bars():
        files = snapshot_download(repository, dry_run=True, **wanted)
    if size := sum(file.file_size or 0 for file in files if file.will_download):
        print(f"Downloading {repository} from huggingface.co: {size / 1e6:,.0f} MB, once.", file=sys.stderr)
    snapshot_download(repository, **wanted)
    return [file.filename for file in files]


def _home_of(name: str) -> Path:
    # The hub client's own layout, read directly because importing the client costs more than a cached job.
    home = os.environ.get("HF_HOME") or Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "huggingface"
    return (
        Path(os.environ.get("HF_HUB_CACHE") or Path(home) / "hub").expanduser() / f"models--{name.replace('/', '--')}"
    )


def _unreachable(name: str, error: Exception) -> ParcError:
    return ParcError(
        f"Cannot get the model {name!r} ({type(error).__name__}). Check the name and the network, or give a folder. "
        "For a machine with no network, run the target `fetch` on one that has."
    )
