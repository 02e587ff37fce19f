"""A fitted classifier as a folder of JSON, Parquet and safetensors."""

import json
import tempfile
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import polars as pl

from parc.datasets.rows import SCHEMA, read_table, write_table
from parc.errors import ParcError
from parc.estimators.labeller import Labeller, Settings
from parc.formats.table import as_text
from parc.methods.table import JOINED, POOLING
from parc.models.engine import Engine
from parc.models.hub import ALIASES
from parc.storage.arrays import read_arrays, write_arrays
from parc.storage.files import digest, digest_files, read_json, write_text
from parc.storage.permissions import copy_permissions, is_read_only, make_store
from parc.text import label_key

FORMAT = 2
MANIFEST = "classifier.json"
POOL = "pool.parquet"
ARRAYS = "learnt.safetensors"
FILES = (MANIFEST, POOL, ARRAYS)


def is_saved_classifier(folder: Path) -> bool:
    try:
        manifest = read_json(folder / MANIFEST)
    except (OSError, ValueError):
        return False
    if not (isinstance(manifest, dict) and type(manifest.get("format")) is int):
        return False
    return {"settings", "digest"} <= manifest.keys()


def check_free(folder: Path) -> None:
    """Only a saved classifier may be saved over."""
    taken = [folder / name for name in FILES if (folder / name).exists()]
    if folder.is_file() or taken and not is_saved_classifier(folder):
        raise ParcError(f"Saving to {folder} would overwrite a file of yours. Choose a new folder.")
    for path in filter(is_read_only, taken):
        raise ParcError(f"{path} is read-only. Choose a new folder.")


def save_labeller(labeller: Labeller, folder: Path, values: list[Any]) -> None:
    """`values` are the classes as the user had them, which need not be strings."""
    check_free(folder)
    settings = _pinned(labeller)
    mode = make_store(folder)
    # All is written before anything is replaced, so that a full disk does not cost the classifier that was there.
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as name:
        staged = Path(name)
        write_table(labeller.pool.rows, staged / POOL, mode)
        write_arrays(labeller.learnt, staged / ARRAYS, mode)
        manifest = {
            "format": FORMAT,
            "settings": asdict(settings),
            "values": [value if isinstance(value, str | int | float) else as_text(value) for value in values],
            "models": {name: labeller.engine.model(name).identity for name in settings.models},
        }
        manifest["digest"] = _digest(manifest, staged)
        write_text(staged / MANIFEST, json.dumps(manifest, indent=1, ensure_ascii=False), mode)
        for file in FILES:
            if (folder / file).exists():
                copy_permissions(folder / file, staged / file)
            (staged / file).replace(folder / file)


def load_labeller(folder: Path, engine: Engine) -> tuple[Labeller, list[Any]]:
    if not (folder / MANIFEST).is_file():
        raise ParcError(f"{folder} is not a saved classifier: it has no {MANIFEST}.")
    try:
        manifest = read_json(folder / MANIFEST)
        is_newer = manifest["format"] > FORMAT
        if not is_newer:
            _check_whole(manifest, folder)
            settings = Settings(**manifest["settings"])
            identities = dict(manifest["models"])
    except (ValueError, KeyError, TypeError, FileNotFoundError):
        raise ParcError(f"The classifier in {folder} is damaged or incomplete. Fit and save it again.") from None
    if is_newer:
        raise ParcError(f"{folder} was saved by a later version of PARC. Upgrade to load it.")
    pool = pl.concat([pl.DataFrame(schema=SCHEMA), read_table(folder / POOL)], how="diagonal")
    if manifest["format"] == 1 and settings.needs.retriever is None and settings.retriever in JOINED:
        settings = replace(settings, retriever=None)  # in that format, either name stands for the two together
    for name, identity in identities.items():
        if engine.model(name).identity != identity:
            raise ParcError(f"The model {name} has changed since {folder} was saved. Restore it, or fit again.")
    return Labeller(settings, engine, pool, read_arrays(folder / ARRAYS)), manifest["values"]


def _pinned(labeller: Labeller) -> Settings:
    """The settings, with names that find the same models from any folder."""
    settings = labeller.settings

    def pinned(name: str | None) -> Any:
        if name is None or name in ALIASES or name == POOLING or name not in settings.models:
            return name
        model = labeller.engine.model(name)
        return str(Path(name).expanduser().resolve()) if model.tuning else model.pinned_name

    return replace(settings, model=pinned(settings.model), retriever=pinned(settings.retriever))


def _digest(manifest: dict[str, Any], folder: Path) -> str:
    files = digest_files([folder / POOL, folder / ARRAYS])
    if manifest["format"] == 1:
        return files
    return digest([files, {key: value for key, value in manifest.items() if key != "digest"}])


def _check_whole(manifest: dict[str, Any], folder: Path) -> None:
    if manifest["digest"] != _digest(manifest, folder):
        raise ValueError("digest")
    if manifest["format"] == 1:
        # Its digest leaves the manifest out. But its classes are their values' names, in those values' order.
        classes, values = manifest["settings"]["classes"], manifest["values"]
        named = [label_key(as_text(value) or "") for value in values] == list(map(label_key, classes))
        order = [(isinstance(value, str), value.strip() if isinstance(value, str) else value) for value in values]
        if not named or order != sorted(order) and classes != sorted(classes):
            raise ValueError("classes")
