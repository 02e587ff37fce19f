"""What each model is called in a path."""

from collections.abc import Iterable
from pathlib import PurePath

from parc.config.load import suggest
from parc.errors import ParcError
from parc.models.hub import ALIASES
from parc.storage.files import digest
from parc.workflow import paths


class ModelNames:
    """The last part of a hub name or folder. If an earlier model has that name, as many parts as tell them apart."""

    def __init__(self, models: Iterable[str]) -> None:
        self._names = {alias: alias for alias in ALIASES}
        self._models = dict(self._names)
        for model in models:
            self.of(model)

    def of(self, model: str) -> str:
        if model not in self._names:
            taken = {name.casefold() for name in self._models}
            name = next(name for name in _candidates(model) if name.casefold() not in taken)
            self._names[model] = name
            self._models[name] = model
        return self._names[model]

    def model_called(self, name: str) -> str:
        if name not in self._models:
            raise ParcError(f"there is no model {name!r}.{suggest(name, self._models)}")
        return self._models[name]


def _candidates(model: str) -> list[str]:
    parts = PurePath(model).parts
    # A trained model's last part is the name of the model that it was trained from, which that one has to keep.
    lengths = [3, 4] if paths.is_trained_model(model) else [1, 2, 3]
    names = [paths.slug("-".join(parts[-length:])) for length in lengths]
    return [*names, f"{names[0][:55]}-{digest(model)[:8]}"]
