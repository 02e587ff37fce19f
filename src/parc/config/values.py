"""The kinds of value in a config, and the short ways to write them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    GetJsonSchemaHandler,
    WithJsonSchema,
)
from pydantic_core import CoreSchema, core_schema

from parc.methods.registry import METHODS, WORD_METHODS, method_named
from parc.params import NoBoolean
from parc.prompts.pattern import parse
from parc.text import tidy

NAME = r"\w[\w.+-]{0,63}"
OWN_METHOD = {"type": "string", "pattern": ":"}  # in JSON Schema


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


def _text(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"YAML read this as {value}, as it does an unquoted yes, no, on or off. Put it in quotes")
    return str(value) if isinstance(value, int | float) else value


def _name(value: str) -> str:
    if not re.fullmatch(NAME, value):
        raise ValueError(f"{value!r} cannot be a name. Use up to 64 letters, digits, '_', '-' and '.', a letter first")
    return value


def _word(value: str) -> str:
    if not (word := tidy(value)):
        raise ValueError("this is empty. Give it some text")
    return word


def _template(value: str) -> str:
    parse(value)
    return value


def _method(value: str) -> str:
    method_named(value)
    return value


def listed(value: Any) -> Any:
    """One value stands for a list of one, and `a,b` from the command line for a list of two."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",")]
    return value if isinstance(value, list) or value is None else [value]


@dataclass(frozen=True)
class Shorthand:
    """Another way to write a value, which `expand` turns into the full one. `forms` describe it to editors."""

    expand: Callable[[Any], Any]
    forms: tuple[str, ...]  # JSON Schema's types

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_before_validator_function(self.expand, handler(source))

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> dict[str, Any]:
        full = handler(schema)
        choices = [full]
        if "items" in full:  # one item stands for a list of one
            choices.append(full["items"])
        return {"anyOf": [*choices, {"type": list(self.forms)}]}


def under(key: str) -> Shorthand:
    """Let a bare string stand for a section with that one key."""
    return Shorthand(lambda value: {key: value} if isinstance(value, str) else value, ("string",))


Word = Annotated[str, Shorthand(_text, ("number",)), AfterValidator(_word)]
Name = Annotated[str, Shorthand(_text, ("number",)), AfterValidator(_name)]
Template = Annotated[str, AfterValidator(_template)]
MethodName = Annotated[
    str, AfterValidator(_method), WithJsonSchema({"anyOf": [{"enum": list(METHODS | WORD_METHODS)}, OWN_METHOD]})
]
Count = Annotated[int, Field(ge=1), NoBoolean]
Listed = Shorthand(listed, ("string",))
Names = Annotated[list[Name], Listed]
OwnWords = Shorthand(lambda given: {_text(one): one for one in given} if isinstance(given, list) else given, ("array",))
Item = TypeVar("Item")
Axis = Annotated[list[Item], Field(min_length=1), Listed]


class DataFile(Section):
    path: str
    text_column: Word = "text"
    text_b_column: Word | None = None
    label_column: Word | None = None
    encoding: str | None = None
    sheet: Word | None = None
