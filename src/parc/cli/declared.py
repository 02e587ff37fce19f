"""Methods' settings as options. Each is made from its field in a `Params`, so none is listed here.

The methods are slow to import, so --help reads settings.json instead. `make format` writes that from here.
"""

import json
from collections.abc import Mapping
from dataclasses import asdict
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from parc.cli.settings import Setting
from parc.estimators.settings import find_method
from parc.methods.registry import declared_settings
from parc.params import refuse_taken_names

METAVARS = {"int": "N", "float": "X", "str": "TEXT", "list": "VALUE", "dict": "LABEL=WORD"}


def settings_for(own_method: str | None, taken: list[str], for_words: bool = False) -> list[Setting]:
    """Those of all our methods, and of the user's own, which may have none of the names that are `taken`."""
    declared = declared_settings(for_words)
    if own_method:
        own = find_method(own_method).Params
        refuse_taken_names(own_method, own.options(), taken, "the command")
        declared |= dict.fromkeys(own.options(), own)
    return [_setting(name, params.model_fields[name], not for_words) for name, params in declared.items()]


def settings_as_json() -> str:
    return json.dumps([asdict(setting) for setting in settings_for(None, [])], indent=1) + "\n"


def _setting(name: str, field: FieldInfo, with_default: bool) -> Setting:
    """The methods on words differ in their defaults."""
    text = _help(field) if with_default else field.description or ""
    annotation = _bare(field.annotation)
    if get_origin(annotation) is Literal:
        choices = get_args(annotation)
        return Setting(name, _kind(type(choices[0])), "|".join(map(str, choices)), text)
    kind = _kind(get_origin(annotation) or annotation)
    return Setting(name, kind, METAVARS.get(kind), text)


def _kind(declared: Any) -> str:
    """Any other type is read as text, which `Params` converts and checks."""
    if declared in (dict, Mapping):
        return "dict"
    if declared in (list, tuple, set, frozenset):
        return "list"
    return declared.__name__ if declared in (bool, int, float) else "str"


def _help(field: FieldInfo) -> str:
    description = field.description or ""
    if isinstance(field.default, str | int | float) and "default" not in description:
        return f"{description} By default {field.default}.".strip()
    return description


def _bare(annotation: Any) -> Any:
    """Without `| None` and `Annotated`."""
    if get_origin(annotation) is Annotated:
        return _bare(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        members = [member for member in get_args(annotation) if member is not NoneType]
        return _bare(members[0]) if len(members) == 1 else str
    return annotation


if __name__ == "__main__":
    print(settings_as_json(), end="")
