"""The form of a grid. Its axes are the settings that the methods declare."""

from typing import Annotated, Any, Optional

from pydantic import ConfigDict, Field, create_model, model_validator
from pydantic_core import PydanticCustomError

from parc.analysis.metrics import METRICS, PREDICTIONS
from parc.config.values import Axis, Count, Listed, MethodName, Name, Names, Section, Word, listed
from parc.methods.registry import declared_axes, method_named
from parc.params import Params, refuse_taken_names

DEFAULT_METHODS = ["direct", "vote", "parc-labeled", "parc-unlabeled"]


class Grid(Section):
    model_config = ConfigDict(extra="allow")  # for the settings of a user's own methods

    tasks: Axis[Name]
    languages: Names | None = None
    """By default, every language in which the task has a test set."""
    methods: Annotated[list[MethodName], Listed] = DEFAULT_METHODS
    """Shipped ones by name, and your own as module:Class."""
    patterns: Axis[Name] | None = None
    """By default, all of the task's."""
    sources: Names | None = None
    """The pools' languages. By default English, or else the task's first pool. With [], auto-unlabeled uses none."""
    silver: Axis[Name] | None = None
    """The languages whose pools or dictionaries are trained on too, in one model. By default all that have one."""
    sample: Count | None = None
    """Use a seeded, stratified sample of this many rows of each test set."""
    validation: bool = False
    """Check all rows of the translated test sets and pools, and write validation.tsv."""
    similarity: bool = False
    """Write similarity.tsv for the sources and languages, and correlate it with accuracy."""
    encoders: bool = False
    """Analyse each model's vocabulary and layers on the test sets, and write encoders.tsv."""

    def given(self, key: str) -> list[Any] | None:
        return listed(getattr(self, key, None))

    def values_of(self, params: type[Params], name: str) -> list[Any]:
        given = self.given(params.grid_key(name))
        if given is None:
            return [params.grid_default(name)]
        return [params.from_grid(name, value) for value in given]

    @model_validator(mode="before")
    @classmethod
    def _no_unknown_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        names = [name for name in listed(given.get("methods")) or [] if isinstance(name, str) and ":" in name]
        own_keys = [key for name in names for key in _keys_of_own_method(name)]
        for key in given:
            if key not in cls.model_fields and key not in own_keys:
                raise PydanticCustomError("unknown_key", "unknown key", {"key": str(key), "known": own_keys})
        return given


def _keys_of_own_method(method: str) -> list[str]:
    params = method_named(method).Params
    shipped = declared_axes()
    taken = {*PREDICTIONS, *METRICS, *Grid.model_fields, *dir(Grid)} - shipped.keys()
    taken |= {name for name in params.axes() if name in shipped and not _same_type(params, shipped[name], name)}
    refuse_taken_names(method, params.axes(), taken, "a grid")
    return [params.grid_key(name) for name in params.axes()]


def _same_type(first: type[Params], second: type[Params], name: str) -> bool:
    """Whether or not either may be None."""
    one = first.model_fields[name].annotation
    other = second.model_fields[name].annotation
    return Optional[one] == Optional[other]  # noqa: UP045


def _shipped_axes() -> dict[str, Any]:
    """Each is None by default, which leaves every method its own default."""
    axes = {}
    for name, params in declared_axes().items():
        field = params.model_fields[name]
        key = params.grid_key(name)
        if key not in Grid.model_fields:
            value: Any = Word if field.annotation in (str, str | None) else field.rebuild_annotation()
            axes[key] = (Axis[value] | None, Field(None, description=field.description))
    return axes


ShippedGrid: Any = create_model("Grid", __base__=Grid, **_shipped_axes())
