"""A fitted classifier as a folder of JSON, Parquet and safetensors."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from parc.datasets.rows import read_table, write_table
from parc.datasets.words.sentences import WORD_KINDS
from parc.errors import ParcError
from parc.estimators.fitted import FittedMethod
from parc.estimators.migration import has_classes_in_order, migrate_pool, migrate_settings
from parc.estimators.settings import set_prefix
from parc.formats.table import as_text
from parc.methods.base import Method, State
from parc.methods.registry import METHODS, find_methods_in, method_files, method_named, source_of
from parc.models.engine import Engine
from parc.models.hub import ALIASES
from parc.params import Params
from parc.storage.arrays import prefixed, read_arrays, with_prefix, write_arrays
from parc.storage.files import digest, digest_files, read_json, write_text
from parc.storage.folders import current_file, replacing_files
from parc.storage.permissions import is_read_only, make_store
from parc.tasks.kinds import task_of

FORMAT = 2
MANIFEST = "classifier.json"
POOL = "pool.parquet"
ARRAYS = "learnt.safetensors"
STUDENT = "parc student/"  # before the names of its arrays
FILES = (MANIFEST, POOL, ARRAYS)
# For the settings that an earlier version did not save.
DEFAULTS: dict[str, Any] = {"kind": "classification", "other": None, "language": None, "answered": []}


def is_saved_classifier(folder: Path) -> bool:
    try:
        manifest = read_json(current_file(folder, MANIFEST))
    except OSError, ValueError:
        return False
    if not (isinstance(manifest, dict) and type(manifest.get("format")) is int):
        return False
    return {"settings", "digest"} <= manifest.keys()


def check_free(folder: Path) -> None:
    """Only a saved classifier may be saved over."""
    taken = [folder / name for name in FILES if (folder / name).exists()]
    if folder.is_file() or (taken and not is_saved_classifier(folder)):
        raise ParcError(f"Saving to {folder} would overwrite a file of yours. Choose a new folder.")
    for path in taken:
        if is_read_only(path):
            raise ParcError(f"{path} is read-only. Choose a new folder.")


def save_classifier(fitted: FittedMethod, folder: Path, values: list[Any]) -> None:
    """`values` are the classes as the user had them, which need not be strings."""
    check_free(folder)
    manifest = _manifest(fitted, values)
    mode = make_store(folder)
    # Neither a full disk nor a kill may cost the classifier that was there, which may hold weeks of answers.
    with replacing_files(folder) as staged:
        write_table(fitted.state.pool, staged / POOL, mode)
        write_arrays(fitted.state.arrays | with_prefix(fitted.student, STUDENT), staged / ARRAYS, mode)
        manifest["digest"] = _digest(manifest, staged)
        write_text(staged / MANIFEST, json.dumps(manifest, indent=1, ensure_ascii=False), mode)


def load_classifier(folder: Path, engine: Engine, for_words: bool = False) -> tuple[FittedMethod, list[Any]]:
    """With the classes as the user had them."""
    manifest = _read_manifest(folder)
    pool = read_table(current_file(folder, POOL))
    stored = read_arrays(current_file(folder, ARRAYS))
    student = prefixed(stored, STUDENT)
    arrays = {name: array for name, array in stored.items() if not name.startswith(STUDENT)}
    with _as_damage(folder):
        settings = manifest["settings"]
        if manifest["format"] == 1:
            settings = migrate_settings(settings, arrays)
            pool = migrate_pool(pool)
        settings = DEFAULTS | settings
        task = task_of(settings["kind"], settings["classes"], settings["pair"])
        answered = [datetime.fromisoformat(time) if time else None for time in settings["answered"]]
        identities = dict(manifest["models"])

    is_tagger = task.kind in WORD_KINDS
    if for_words and not is_tagger:
        raise ParcError(f"{folder} is a saved classifier. Load it with parc classify or Classifier.")
    if is_tagger and not for_words:
        raise ParcError(f"{folder} is a saved tagger. Load it with parc tag or Tagger.")
    method = _saved_method(settings["method"], task.kind, manifest.get("source"), folder)
    params = method.Params.checked(settings["params"])
    for name, identity in identities.items():
        if engine.model(name).identity != identity:
            raise ParcError(f"The model {name} has changed since {folder} was saved. Restore it, or fit again.")
    set_prefix(engine, method.needs(params), settings["prefix"])
    kept = {name: settings[name] for name in ("descriptions", "other", "language")}
    fitted = FittedMethod(method, task, params, State(pool, arrays), engine, **kept, answered=answered, student=student)
    return fitted, manifest["values"]


def quoted_files(fitted: FittedMethod, folder: Path) -> list[Path]:
    """What holds the texts and labels that the predictions of a classifier from this folder show."""
    quoted = []
    if fitted.has_nearest or len(fitted.state.checked):
        quoted.append(current_file(folder, POOL))
    if fitted.has_gloss:
        quoted.append(current_file(folder, ARRAYS))
    return [folder, *quoted] if quoted else []


def _manifest(fitted: FittedMethod, values: list[Any]) -> dict[str, Any]:
    params = _pinned(fitted)
    return {
        "format": FORMAT,
        "settings": {
            "method": fitted.method.name,
            "kind": fitted.task.kind,
            "classes": list(fitted.task.classes),
            "pair": fitted.task.pair,
            "descriptions": dict(fitted.descriptions),
            "other": fitted.other,
            "language": fitted.language,
            "answered": [time.isoformat() if time else None for time in fitted.answered],
            "prefix": fitted.prefix,
            "params": params.model_dump(mode="json"),
        },
        "values": [value if isinstance(value, str | int | float) else as_text(value) for value in values],
        "models": {name: fitted.engine.model(name).identity for name in fitted.method.needs(params).models},
        "source": _source_digest(fitted.method),
    }


def _pinned(fitted: FittedMethod) -> Params:
    """The params, with names that find the same models from any folder."""
    pinned = {}
    for setting, name in fitted.params:
        if not isinstance(name, str) or name in ALIASES or name not in fitted.needs.models:
            continue
        model = fitted.engine.model(name)
        pinned[setting] = str(Path(name).expanduser().resolve()) if model.tuning else model.pinned_name
    return fitted.params.model_copy(update=pinned)


def _source_digest(method: Method[Any]) -> str | None:
    """Of the files that define a user's method. None for one of ours."""
    module, _, attribute = method.name.partition(":")
    if module == "__main__" or "." in attribute:
        raise ParcError(
            f"The method {method.name} could not be found again. To save it, define it in a module that you import."
        )
    return _digest_of_files(method.name)


def _digest_of_files(method: str) -> str | None:
    files = method_files(method)
    return digest_files(map(Path, files)) if files else None


def _saved_method(name: str, kind: str, source_digest: str | None, folder: Path) -> Method[Any]:
    """Importing a user's method runs its file, so that must be the very file that the classifier was saved with."""
    if name not in METHODS:
        find_methods_in(Path.cwd())
    if _digest_of_files(name) != source_digest:
        raise ParcError(
            f"{source_of(name)} or a module that it imports has changed since {folder} was saved. "
            "Restore it, or fit again."
        )
    return method_named(name, kind)


def _read_manifest(folder: Path) -> dict[str, Any]:
    """It is returned only if the folder is as it was saved."""
    if not current_file(folder, MANIFEST).is_file():
        raise ParcError(f"{folder} is not a saved classifier: it has no {MANIFEST}.")
    with _as_damage(folder):
        manifest = read_json(current_file(folder, MANIFEST))
        is_newer = manifest["format"] > FORMAT
    if is_newer:
        raise ParcError(f"{folder} was saved by a later version of PARC. Upgrade to load it.")
    with _as_damage(folder):
        if manifest["digest"] != _digest(manifest, folder):
            raise ValueError("digest")
        if manifest["format"] == 1 and not has_classes_in_order(manifest):
            raise ValueError("classes")
    return manifest


@contextmanager
def _as_damage(folder: Path) -> Iterator[None]:
    try:
        yield
    except ValueError, KeyError, TypeError, FileNotFoundError:
        raise ParcError(f"The classifier in {folder} is damaged or incomplete. Fit and save it again.") from None


def _digest(manifest: dict[str, Any], folder: Path) -> str:
    files = digest_files([current_file(folder, POOL), current_file(folder, ARRAYS)])
    if manifest["format"] == 1:
        return files
    return digest([files, {key: value for key, value in manifest.items() if key != "digest"}])
