"""The base of every method's settings.

A field is declared once. It is then an axis of the grid, an option of `parc classify`, an argument of `Classifier` and
a column of the results, with its type and limits checked in each.
"""

from collections.abc import Container, Iterable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError

from parc.errors import ParcError


@dataclass(frozen=True)
class InGrid:
    """Annotates a field whose key or default in a grid is not its own."""

    key: str | None = None
    default: Any = None
    meaning_default: tuple[
        Any, ...
    ] = ()  # values that a grid lists for other methods, and this one takes as its default


@dataclass(frozen=True)
class NoAxis:
    """Annotates a field that a grid does not vary."""


@dataclass(frozen=True)
class Internal(NoAxis):
    """Annotates a field that only methods set."""


@dataclass(frozen=True)
class OnlyInGrid:
    """Annotates an axis that is no option of the command or argument of `Classifier`."""


def _refuse_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"{value} is not a number")
    return value


NoBoolean = BeforeValidator(_refuse_boolean)  # goes after a field's limits, or JSON Schema would lose them


def refuse_taken_names(method: str, settings: Iterable[str], taken: Container[str], owner: str) -> None:
    """The command, `Classifier` and a grid each put a method's settings beside names of their own."""
    for name in settings:
        if name in taken:
            raise ParcError(f"The method {method} has a setting `{name}`, as {owner} has. Rename it.")


class Params(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)
    after_the_fit: ClassVar[set[str]] = set()  # the fields that only predicting reads, so that one fit serves all

    @classmethod
    def checked(cls, values: dict[str, Any]) -> Self:
        """From any settings; those that this class lacks are left aside."""
        try:
            return cls(**{name: value for name, value in values.items() if name in cls.model_fields})
        except ValidationError as error:
            fault = error.errors()[0]
            name = fault["loc"][0] if fault["loc"] else "the settings"
            if fault["type"] == "value_error":
                raise ParcError(f"{name}: {str(fault['ctx']['error']).rstrip('.')}.") from None
            if fault["type"] == "missing":
                raise ParcError(f"{name} has no default. Give it a value.") from None
            rule = fault["msg"].replace("Input should be", "must be")
            raise ParcError(f"{name} {rule}, not {fault['input']!r}.") from None

    @classmethod
    def options(cls) -> list[str]:
        """The fields that a user can set outside a grid."""
        return [name for name in cls.model_fields if not (cls._marker(name, Internal) or cls._marker(name, OnlyInGrid))]

    @classmethod
    def axes(cls) -> list[str]:
        return [name for name in cls.model_fields if cls._marker(name, NoAxis) is None]

    @classmethod
    def grid_key(cls, name: str) -> str:
        return (cls._marker(name, InGrid) or InGrid()).key or name

    @classmethod
    def grid_default(cls, name: str) -> Any:
        default = (cls._marker(name, InGrid) or InGrid()).default
        return cls.model_fields[name].get_default(call_default_factory=True) if default is None else default

    @classmethod
    def from_grid(cls, name: str, value: Any) -> Any:
        return cls.grid_default(name) if value in (cls._marker(name, InGrid) or InGrid()).meaning_default else value

    def unused(self) -> set[str]:
        """The fields that make no difference, given the others' values."""
        return set()

    def for_the_fit(self) -> Self:
        return self.model_copy(update={name: self.grid_default(name) for name in self.after_the_fit})

    @classmethod
    def _marker(cls, name: str, kind: type) -> Any:
        return next((marker for marker in cls.model_fields[name].metadata if isinstance(marker, kind)), None)


class CodebookParams(Params):
    codebook: Annotated[bool, InGrid(default=False), OnlyInGrid()] = True
    """Whether auto and nli get the task's descriptions."""


class ModelParams(Params):
    model: Annotated[str, InGrid("models")] = "mbert"
    """mbert, xlmr, labse, a hub name or a folder."""
