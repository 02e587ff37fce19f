"""What each model is called in a path."""

from collections import Counter
from collections.abc import Iterable
from pathlib import PurePath

from parc.config.load import suggest
from parc.errors import ParcError
from parc.models.hub import ALIASES
from parc.storage.files import digest
from parc.workflow import paths


class ModelNames:
    """The last part of a hub name or folder. Where two models share that, as many parts as tell them apart."""

    def __init__(self, models: Iterable[str]) -> None:
        self._names = {alias: alias for alias in ALIASES}
        others = [model for model in dict.fromkeys(models) if model not in ALIASES]
        # Its path holds the name of the model that it was trained from, so it must not make that name longer.
        for model in filter(paths.is_trained_model, others):
            self._names[model] = paths.slug("-".join(PurePath(model).parts[2:]).replace("~", "-"))
        unnamed = [model for model in others if model not in self._names]
        for parts in (1, 2, 3):
            candidates = {model: paths.slug("-".join(PurePath(model).parts[-parts:])) for model in unnamed}
            uses = Counter(name.casefold() for name in [*candidates.values(), *self._names.values()])
            self._names |= {model: name for model, name in candidates.items() if uses[name.casefold()] == 1}
            unnamed = [model for model in unnamed if model not in self._names]
        self._names |= {model: _with_digest(model) for model in unnamed}
        self._models = {name: model for model, name in self._names.items()}

    def of(self, model: str) -> str:
        if model not in self._names:  # one that a user's method chose by itself
            self._names[model] = _with_digest(model)
            self._models[self._names[model]] = model
        return self._names[model]

    def model_called(self, name: str) -> str:
        if name not in self._models:
            raise ParcError(f"there is no model {name!r}.{suggest(name, self._models)}")
        return self._models[name]


def _with_digest(model: str) -> str:
    return f"{paths.slug(PurePath(model).name)[:55]}-{digest(model)[:8]}"
