"""Name an experiment's outputs of one kind, so that those with the same plain path stay apart."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

from parc.config.load import suggest
from parc.errors import ParcError
from parc.workflow import paths


@dataclass(frozen=True)
class Label:
    plain: str  # the path's wildcards, joined by slashes
    axes: Mapping[str, object]  # all other settings that are off their defaults


class Names[K: Hashable]:
    """An axis adds a suffix only where it tells two outputs apart."""

    def __init__(self, labels: Mapping[K, Label], what: str) -> None:
        """`what` starts the error for a name that is not found."""
        self.what = what
        self._names: dict[K, str] = {}
        self._keys: dict[str, K] = {}
        groups: dict[str, list[K]] = defaultdict(list)
        for key, label in labels.items():
            groups[label.plain].append(key)
        for plain, keys in groups.items():
            for key in keys:
                axes = labels[key].axes.items()
                telling = {axis: value for axis, value in axes if any(labels[k].axes.get(axis) != value for k in keys)}
                self._add(key, plain + paths.variant(telling))
            self._keys.setdefault(plain, keys[0])  # a plain path is always a target

    def of(self, key: K) -> str:
        return self._names[key]

    def find(self, name: str) -> K:
        if name not in self._keys:
            raise ParcError(f"{self.what} {name!r}.{suggest(name, self._keys)}")
        return self._keys[name]

    def _add(self, key: K, name: str) -> None:
        if name in self._keys:  # two values that differ only in characters that a path cannot hold
            name += paths.variant({"number": len(self._names)})
        self._names[key] = name
        self._keys[name] = key
