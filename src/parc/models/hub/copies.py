"""Whether a copy of a model in the hub's cache is whole, where the hub cannot be asked.

Other programs fetch only the files that they read, so a copy is whole if it has all that decides the model's outputs.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from huggingface_hub import get_cached_repo_tree, try_to_load_from_cache
from huggingface_hub.errors import CachedRepoTreeNotFoundError

from parc.storage.files import read_json

# Many models have none of these, so only the repository's listing can show that one is missing.
OPTIONAL = (
    "modules.json",
    "config_sentence_transformers.json",
    "generation_config.json",
    "special_tokens_map.json",
    "tokenizer.json",
)
VOCABULARIES = ("vocab.txt", "vocab.json", "merges.txt", "*.model", "*.spm")
WITH_HEAD = ("ForMaskedLM", "ForPreTraining", "ForConditionalGeneration", "LMHeadModel", "MTModel")


class Copy:
    def __init__(self, folder: Path, repository: str, commit: str, weightless: bool) -> None:
        self.folder = folder
        self.repository = repository
        self.commit = commit
        self.weightless = weightless
        try:
            self.listing = [file.path for file in get_cached_repo_tree(repository, revision=commit)]
        except CachedRepoTreeNotFoundError:
            self.listing = []

    def missing(self) -> list[str]:
        """The files that it lacks, bar those that the repository is known not to have."""
        lacking = {name for name in self._needed() if not (self.folder / name).is_file()}
        return sorted(name for name in lacking if not self._is_known_absent(name))

    def _needed(self) -> Iterator[str]:
        yield from (name for name in self.listing if name in OPTIONAL)
        modules = self._read("modules.json")
        if not modules:
            yield from self._of_transformer(Path())
            if self._may_be_sentence_encoder():
                yield "modules.json"
        for module in modules:
            yield from self._of_module(module["type"].rpartition(".")[2], Path(module["path"]))

    def _of_module(self, kind: str, place: Path) -> Iterator[str]:
        if kind == "Transformer":
            yield from self._of_transformer(place)
            if not any((self.folder / place).glob("sentence_*_config.json")):
                yield (place / "sentence_bert_config.json").as_posix()
        if kind in ("Pooling", "Dense", "LayerNorm"):
            yield (place / "config.json").as_posix()
        if kind in ("Dense", "LayerNorm", "StaticEmbedding") and not self.weightless:
            yield (place / "model.safetensors").as_posix()

    def _of_transformer(self, place: Path) -> Iterator[str]:
        names = ["config.json", "tokenizer_config.json"]
        if not (self.folder / place / "tokenizer.json").is_file():
            yield from (name for name in self.listing if Path(name).parent == place and _is_vocabulary(Path(name)))
            if not any(map(_is_vocabulary, (self.folder / place).glob("*"))):
                names.append("tokenizer.json")
        if not self.weightless:
            names += self._weights(place)
        yield from ((place / name).as_posix() for name in names)

    def _weights(self, place: Path) -> list[str]:
        index = place / "model.safetensors.index.json"
        if shards := self._read(index):
            return list(shards["weight_map"].values())
        if index.as_posix() in self.listing and not (self.folder / place / "model.safetensors").is_file():
            return [index.name]
        return ["model.safetensors"]

    def _may_be_sentence_encoder(self) -> bool:
        """transformers fetches no modules.json, so its copy of a sentence encoder looks like any other model's."""
        if self.repository.startswith("sentence-transformers/"):
            return True
        if any(self.folder.glob("*sentence_*.json")) or any(self.folder.glob("*_Pooling")):
            return True
        architectures = self._read("config.json").get("architectures") or []
        return not any(name.endswith(WITH_HEAD) for name in architectures)

    def _is_known_absent(self, name: str) -> bool:
        if self.listing:
            return name not in self.listing
        found = try_to_load_from_cache(self.repository, name, revision=self.commit)
        return found is not None and not isinstance(found, str)  # the client's mark for a file that the hub denied

    def _read(self, name: str | Path) -> Any:
        try:
            return read_json(self.folder / name)
        except OSError, ValueError:
            return {}


def _is_vocabulary(path: Path) -> bool:
    return any(map(path.match, VOCABULARIES))
