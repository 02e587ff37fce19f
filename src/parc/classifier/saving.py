"""A fitted classifier as a folder of JSON, Parquet and safetensors."""

import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from parc.classifier.labeller import Labeller, Settings
from parc.data.arrays import read_arrays, write_arrays
from parc.data.files import digest_files, read_json, write_text
from parc.data.rows import read_table, write_table
from parc.errors import ParcError
from parc.methods.table import POOLING
from parc.models.engine import Engine
from parc.models.hub import ALIASES

FORMAT = 1
MANIFEST, POOL, ARRAYS = "classifier.json", "pool.parquet", "learnt.safetensors"


def check_free(folder: Path) -> None:
    """Only a saved classifier may be saved over."""
    taken = [name for name in (MANIFEST, POOL, ARRAYS) if (folder / name).exists()]
    if folder.is_file() or taken and MANIFEST not in taken:
        raise ParcError(f"Saving to {folder} would overwrite a file of yours. Choose a new folder.")


def save_labeller(labeller: Labeller, folder: Path, values: list[Any] | None = None) -> None:
    """`values` are the classes as Python had them, if they were not strings."""
    check_free(folder)
    settings, engine = labeller.settings, labeller.engine

    def pinned(name: str | None) -> Any:
        if name is None or name in ALIASES or name == POOLING or name not in settings.models:
            return name
        model = engine.model(name)
        return str(Path(name).expanduser().resolve()) if model.tuning else model.pinned_name

    settings = replace(settings, model=pinned(settings.model), retriever=pinned(settings.retriever))
    if not (folder / MANIFEST).exists():  # claims the folder, should saving be cut short
        write_text(folder / MANIFEST, json.dumps({"format": FORMAT}))
    write_table(labeller.pool.rows, folder / POOL)
    write_arrays(labeller.learnt, folder / ARRAYS)
    manifest = {
        "format": FORMAT,
        "settings": asdict(settings),
        "values": values or settings.classes,
        "models": {name: engine.model(name).identity for name in settings.models},
        "digest": digest_files([folder / POOL, folder / ARRAYS]),
    }
    write_text(folder / MANIFEST, json.dumps(manifest, indent=1, ensure_ascii=False))


def load_labeller(folder: Path, engine: Engine) -> tuple[Labeller, list[Any]]:
    if not (folder / MANIFEST).is_file():
        raise ParcError(f"{folder} is not a saved classifier: it has no {MANIFEST}.")
    try:
        manifest = read_json(folder / MANIFEST)
        newer = manifest["format"] > FORMAT
        if not newer:
            if manifest["digest"] != digest_files([folder / POOL, folder / ARRAYS]):
                raise KeyError("digest")
            settings, learnt = Settings(**manifest["settings"]), read_arrays(folder / ARRAYS)
    except (ValueError, KeyError, TypeError, FileNotFoundError):
        raise ParcError(f"The classifier in {folder} is damaged or incomplete. Fit and save it again.") from None
    if newer:
        raise ParcError(f"{folder} was saved by a later version of PARC. Upgrade to load it.")
    for name, identity in manifest["models"].items():
        if engine.model(name).identity != identity:
            raise ParcError(f"The model {name} has changed since {folder} was saved. Restore it, or fit again.")
    return Labeller(settings, engine, read_table(folder / POOL), learnt), manifest["values"]
