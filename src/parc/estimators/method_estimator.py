"""An estimator whose parameters, for scikit-learn, include every setting of its method."""

import inspect
from collections.abc import Mapping
from os import PathLike, fspath
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator

from parc.datasets.words.sentences import ENTITIES
from parc.errors import ParcError
from parc.estimators.fitted import FittedMethod
from parc.estimators.settings import find_method
from parc.formats.table import as_text
from parc.methods.base import Method
from parc.methods.registry import declared_settings
from parc.models.engine import Engine
from parc.params import refuse_taken_names
from parc.storage.places import user_cache

FEWEST_CACHED = 16


class MethodEstimator(BaseEstimator):
    """A subclass's `__init__` ends in `**settings`, which it passes on."""

    for_words: ClassVar[bool] = False
    precision: str
    device: str
    cache: bool | str | PathLike[str]

    def __init__(self, method: str | type[Method[Any]] | None = None, **settings: Any) -> None:
        self.method = method
        self._setting_names: list[str] = []
        self._store(dict.fromkeys(declared_settings(self.for_words)) | settings)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """With the settings of a method of your own, which the signature cannot list."""
        names = [*self._setting_names, *self._settings_of(self.method)]
        return super().get_params(deep) | {name: vars(self).get(name) for name in names}

    def set_params(self, **params: Any) -> Self:
        """A method of your own may be set together with its settings."""
        own = self._settings_of(params.get("method", self.method))
        self._store({name: value for name, value in params.items() if name in own})
        return super().set_params(**params)

    def _chosen_settings(self, method: Method[Any]) -> dict[str, Any]:
        refuse_taken_names(method.name, method.Params.options(), self._taken_names(), type(self).__name__)
        values = {name: vars(self).get(name) for name in [*self._setting_names, *method.Params.options()]}
        return {name: _plain(value) for name, value in values.items() if value is not None}

    def _engine(self) -> Engine:
        folder = None
        if not isinstance(self.cache, bool):
            folder = Path(self.cache)
        elif self.cache:
            folder = user_cache()
        return Engine(folder, self.precision, FEWEST_CACHED, self.device)

    @staticmethod
    def _arguments_of(fitted: FittedMethod) -> dict[str, Any]:
        """Those that would fit it again."""
        params = fitted.params
        used = {name: getattr(params, name) for name in params.options() if name not in params.unused()}
        return {"method": fitted.method.name, "language": fitted.language, **used}

    def _store(self, settings: dict[str, Any]) -> None:
        for name, value in settings.items():
            setattr(self, name, value)
        self._setting_names = list(dict.fromkeys([*self._setting_names, *settings]))

    @classmethod
    def _settings_of(cls, method: Any) -> list[str]:
        if method is None:
            return []
        kind = ENTITIES if cls.for_words else "classification"
        try:
            options = find_method(method, kind).Params.options()
        except ParcError:  # scikit-learn's convention leaves errors to `fit`
            return []
        taken = cls._taken_names()
        return [name for name in options if name not in taken]

    @classmethod
    def _taken_names(cls) -> set[str]:
        arguments = inspect.signature(cls.__init__).parameters.keys() - declared_settings(cls.for_words).keys()
        return {*arguments, *dir(cls)}


def list_settings_in_signature(estimator: type[MethodEstimator]) -> None:
    """scikit-learn, `help` and notebooks read an estimator's parameters from its signature."""
    *arguments, other_settings = inspect.signature(estimator.__init__).parameters.values()
    settings = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None)
        for name in declared_settings(estimator.for_words)
    ]
    signature = inspect.Signature([*arguments, *settings, other_settings])
    estimator.__init__.__signature__ = signature  # type: ignore[attr-defined]


def as_keyword(name: str) -> str:
    return f"`{name}`"


def _plain(value: Any) -> Any:
    """A setting as `Params` takes it. A mapping's keys are labels, which are strings there."""
    if isinstance(value, PathLike):
        return fspath(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Mapping):
        return {as_text(key) or "": item for key, item in value.items()}
    return value
