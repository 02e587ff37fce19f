"""From a model's name to its files, and to an identity that changes when they do."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from parc.errors import ParcError
from parc.models.downloads import SUFFIXES, commit_of, snapshot
from parc.storage.files import digest_files, read_json

SENTENCE = "sentence-transformers/"
ALIASES = {
    "mbert": "google-bert/bert-base-multilingual-cased@3f076fdb1ab68d5b2880cb87a0886f315b8146f8",
    "xlmr": "FacebookAI/xlm-roberta-base@e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
    "paraphrase": SENTENCE + "paraphrase-multilingual-mpnet-base-v2@4328cf26390c98c5e3c738b4460a05b95f4911f5",
    "labse": SENTENCE + "LaBSE@836121a0533e5664b21c7aacc5d22951f2b8b25b",
    "distiluse": SENTENCE + "distiluse-base-multilingual-cased-v2@bfe45d0732ca50787611c0fe107ba278c7f3f889",
    "minilm": SENTENCE + "paraphrase-multilingual-MiniLM-L12-v2@e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
}
ALIASES["xlm-r"] = ALIASES["xlmr"]


@dataclass(frozen=True)
class Model:
    """A folder, or a hub repository at one commit."""

    location: str
    revision: str  # the commit, or a digest of the folder's files
    local: bool
    tuning: str = ""  # a digest of the changes
    changes: Mapping[str, Any] = field(default_factory=dict, compare=False)  # fine-tuned weights, as arrays
    weightless: bool = False  # only its tokenizer and settings are wanted

    @property
    def pretrained(self) -> str:
        return self.revision if self.local else self.pinned_name

    @property
    def identity(self) -> str:
        return f"{self.pretrained}+{self.tuning}" if self.tuning else self.pretrained

    @property
    def pinned_name(self) -> str:
        """What finds the pretrained model again, from any folder."""
        return self.location if self.local else f"{self.location}@{self.revision}"

    def with_changes(self, arrays: Mapping[str, Any]) -> "Model":
        return replace(self, tuning=arrays["digest"].tobytes().decode(), changes=arrays)

    @cached_property
    def folder(self) -> Path:
        """Where the files are, after downloading them if need be."""
        if self.local:
            return Path(self.location)
        return snapshot(self.location, self.revision, self.weightless)

    @cached_property
    def settled(self) -> float:
        """When the last of a hub model's settings arrived. What was computed before then may have lacked one."""
        if self.local:  # its identity changes with its files
            return 0
        return max((path.lstat().st_mtime for path in self.folder.rglob("*.json")), default=0)

    def settings(self, name: str = "config.json") -> Any:
        """One of the model's JSON files; empty if it has none."""
        path = self.folder / name
        try:
            return read_json(path) if path.exists() else {}
        except ValueError as error:
            raise ParcError(f"{path} is not valid JSON ({error}). Save or download the model again.") from None


@cache
def _pinned(name: str) -> Model:
    repository, _, revision = name.partition("@")
    if not re.fullmatch("[0-9a-f]{40}", revision):
        revision = commit_of(repository, revision or "main")
    return Model(repository, revision, local=False)


def resolve(name: str) -> Model:
    """Find an alias, a folder, a checkpoint of ours, or a hub name with an optional `@revision`. Downloads nothing."""
    if name in ALIASES:
        return _pinned(ALIASES[name])
    folder = Path(name).expanduser()
    if folder.suffix == ".safetensors" and folder.is_file():
        return _checkpoint(folder)
    if folder.is_dir():
        if not any((folder / file).exists() for file in ("config.json", "modules.json")):
            raise ParcError(f"The folder {name} holds no config.json, so it is not a saved model.")
        files = sorted(path for path in folder.rglob("*") if path.suffix in SUFFIXES and path.is_file())
        return Model(str(folder.resolve()), digest_files(files), local=True)
    repository = name.partition("@")[0]  # a revision, such as refs/pr/45, may hold slashes
    if repository.startswith((".", "/", "~")) or repository.count("/") > 1 or "\\" in repository:
        raise ParcError(f"The model folder {name} does not exist.")
    return _pinned(name)


def _checkpoint(path: Path) -> Model:
    from parc.storage.arrays import read_arrays

    arrays = read_arrays(path)
    if "base" not in arrays:
        raise ParcError(f"{path} is not a checkpoint that PARC fine-tuned. Give the model's folder.")
    name, identity = json.loads(arrays["base"].tobytes())
    if (base := resolve(name)).identity != identity:
        raise ParcError(f"The model {name} has changed since {path} was trained from it. Restore it, or train again.")
    return base.with_changes(arrays)
