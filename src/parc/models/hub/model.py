"""A model's files, and an identity that changes when they do."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from parc.errors import ParcError
from parc.models.hub.downloads import snapshot
from parc.storage.files import read_json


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

    def with_changes(self, arrays: Mapping[str, Any]) -> Model:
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

    @property
    def width(self) -> int:
        """Of its hidden states."""
        config = self.settings()
        return config.get("hidden_size") or config["dim"]

    def settings(self, name: str = "config.json") -> Any:
        """One of the model's JSON files; empty if it has none."""
        path = self.folder / name
        try:
            return read_json(path) if path.exists() else {}
        except ValueError as error:
            raise ParcError(f"{path} is not valid JSON ({error}). Save or download the model again.") from None
