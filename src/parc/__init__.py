"""Classify text in low-resource languages with no labelled data in those languages."""

from importlib import import_module
from typing import Any

__all__ = ["Classifier"]


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command and the workflow's jobs start quickly."""
    if name in __all__:
        return getattr(import_module("parc.estimators.classifier"), name)
    raise AttributeError(f"module 'parc' has no attribute {name!r}")
