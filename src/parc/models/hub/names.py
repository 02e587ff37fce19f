"""From a name to a model."""

import re
from functools import cache
from pathlib import Path

from parc.errors import ParcError
from parc.models.hub.downloads import SUFFIXES, commit_of
from parc.models.hub.model import Model
from parc.storage.files import digest_files
lazy from parc.storage.arrays import json_in, read_arrays

SENTENCE = "sentence-transformers/"
ALIASES = {
    "mbert": "google-bert/bert-base-multilingual-cased@3f076fdb1ab68d5b2880cb87a0886f315b8146f8",
    "xlmr": "FacebookAI/xlm-roberta-base@e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
    "paraphrase": SENTENCE + "paraphrase-multilingual-mpnet-base-v2@4328cf26390c98c5e3c738b4460a05b95f4911f5",
    "labse": SENTENCE + "LaBSE@836121a0533e5664b21c7aacc5d22951f2b8b25b",
    "distiluse": SENTENCE + "distiluse-base-multilingual-cased-v2@bfe45d0732ca50787611c0fe107ba278c7f3f889",
    "minilm": SENTENCE + "paraphrase-multilingual-MiniLM-L12-v2@e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "mdeberta": "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli@8adb042d524ecd5c26d3e3ba0e3fbcf7e2d0864c",
    "mdeberta-27": "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7@b5113eb38ab63efdd7f280f8c144ea8b13f978ce",
}
ALIASES["xlm-r"] = ALIASES["xlmr"]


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
    arrays = read_arrays(path)
    if "base" not in arrays:
        raise ParcError(f"{path} is not a checkpoint that PARC fine-tuned. Give the model's folder.")
    name, identity = json_in(arrays["base"])
    base = resolve(name)
    if base.identity != identity:
        raise ParcError(f"The model {name} has changed since {path} was trained from it. Restore it, or train again.")
    return base.with_changes(arrays)
