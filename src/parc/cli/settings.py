"""Methods' settings as options. Each is made from its field in a `Params`, so none is listed here."""

from collections.abc import Mapping
from dataclasses import dataclass
from inspect import Parameter
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo
from typer import Option

from parc.errors import ParcError
from parc.estimators.settings import find_method
from parc.methods.registry import declared_settings

METAVARS = {int: "N", float: "X", str: "TEXT", list: "VALUE", dict: "LABEL=WORD"}


def as_option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


@dataclass(frozen=True)
class Setting:
    name: str
    field: FieldInfo

    @property
    def kind(self) -> type:
        """What the option reads. Any other type is read as text, which `Params` converts and checks."""
        annotation = _bare(self.field.annotation)
        if get_origin(annotation) is Literal:
            annotation = type(get_args(annotation)[0])
        kind = get_origin(annotation) or annotation
        if kind in (dict, Mapping):
            return dict
        if kind in (list, tuple, set, frozenset):
            return list
        return kind if kind in (bool, int, float) else str

    def parameter(self) -> Parameter:
        """As Typer reads it from a signature. Its default is None, so that a choice can be told from none."""
        option = as_option(self.name)
        if self.kind is bool:
            flags = [f"{option}/--no-{option[2:]}"]
        elif len(self.name) == 1:
            flags = [f"-{self.name}", option]
        else:
            flags = [option]
        read = list[str] if self.kind in (list, dict) else self.kind
        annotation: Any = Annotated[read | None, Option(*flags, metavar=self._metavar(), help=self._help())]
        return Parameter(self.name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)

    def value_of(self, given: Any) -> Any:
        if self.kind is not dict:
            return given
        mapping = {}
        for entry in given:
            key, _, value = entry.rpartition("=")
            if not (key.strip() and value.strip()):
                raise ParcError(f"{as_option(self.name)} takes {METAVARS[dict]}, not {entry!r}.")
            mapping[key] = value
        return mapping

    def _metavar(self) -> str | None:
        annotation = _bare(self.field.annotation)
        if get_origin(annotation) is Literal:
            return "|".join(map(str, get_args(annotation)))
        return METAVARS.get(self.kind)

    def _help(self) -> str:
        description = self.field.description or ""
        if isinstance(self.field.default, str | int | float) and "default" not in description:
            return f"{description} By default {self.field.default}.".strip()
        return description


def settings_for(method: str | None) -> list[Setting]:
    """Those of all our methods, and of the user's own if it is the one named."""
    declared = declared_settings()
    if method and ":" in method:
        own = find_method(method).Params
        declared |= dict.fromkeys(own.options(), own)
    return [Setting(name, params.model_fields[name]) for name, params in declared.items()]


def spread_mappings(arguments: list[str], settings: list[Setting]) -> list[str]:
    """Let an option such as --verbalizer take several LABEL=WORD at once."""
    options = [as_option(setting.name) for setting in settings if setting.kind is dict]
    spread: list[str] = []
    for argument in arguments:
        is_entry = "=" in argument and not argument.startswith("-")
        if is_entry and len(spread) >= 2 and spread[-2] in options:
            spread.append(spread[-2])
        spread.append(argument)
    return spread


def _bare(annotation: Any) -> Any:
    """Without `| None` and `Annotated`."""
    if get_origin(annotation) is Annotated:
        return _bare(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        members = [member for member in get_args(annotation) if member is not NoneType]
        return _bare(members[0]) if len(members) == 1 else str
    return annotation
