"""Files that the release wrote, moved to another folder.

They name their models by absolute paths. In the repository those start with `PLACEHOLDER`.
"""

import hashlib
import json
import shutil

import numpy as np
from released_grid import RECORDED
from safetensors.numpy import load_file, save_file

PLACEHOLDER = "/recorded"


def unpack(name, folder):
    """Copy one of the recorded folders' contents, with the models that they refer to."""
    shutil.copytree(RECORDED / name, folder, dirs_exist_ok=True)
    relocate(folder, PLACEHOLDER, folder.resolve().as_posix())
    shutil.copytree(RECORDED / "models", folder / "models")


def relocate(folder, old, new):
    for path in folder.rglob("*.json"):
        path.write_text(path.read_text("utf-8").replace(f'"{old}/', f'"{new}/'), "utf-8")
    for path in list(folder.rglob("*.safetensors")):
        _relocate_checkpoint(path, old, new)


def _relocate_checkpoint(path, old, new):
    """Its digest follows it: in a saved classifier's manifest, or at the end of its name in the cache."""
    arrays = load_file(path)
    if "base" not in arrays:
        return
    manifest = path.with_name("classifier.json")
    covered = [path.with_name("pool.parquet"), path] if manifest.exists() else [path]
    old_digest = _digest(covered)
    base = arrays["base"].tobytes().replace(old.encode(), new.encode())
    save_file(arrays | {"base": np.frombuffer(base, np.uint8)}, path)
    new_digest = _digest(covered)
    if manifest.exists():
        manifest.write_text(manifest.read_text("utf-8").replace(old_digest, new_digest), "utf-8")
    else:
        path.rename(path.with_name(path.name.replace(old_digest, new_digest)))


def _digest(paths):
    """The release's digest of files."""
    contents = [hashlib.sha256(path.read_bytes()).hexdigest() for path in paths]
    return hashlib.sha256(json.dumps(contents).encode()).hexdigest()[:16]
