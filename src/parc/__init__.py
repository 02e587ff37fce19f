"""Classify text in low-resource languages with no labelled data in those languages."""

from importlib import import_module
from typing import Any

__all__ = ["Classifier", "Tagger"]


def __getattr__(name: str) -> Any:
    """Not a `lazy` import, which would count among the code that every job of the workflow depends on."""
    if name in __all__:
        return getattr(import_module(f"parc.estimators.{name.lower()}"), name)
    raise AttributeError(f"module 'parc' has no attribute {name!r}")
