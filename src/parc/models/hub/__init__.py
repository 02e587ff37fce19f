"""A model's name, its files, and what they say about it. Nothing here imports torch."""

from parc.models.hub.families import require_head, weight_names
from parc.models.hub.model import Model
from parc.models.hub.names import ALIASES, resolve

__all__ = ["ALIASES", "Model", "require_head", "resolve", "weight_names"]
