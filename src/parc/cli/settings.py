"""A method's setting, as an option of the command."""

import json
from dataclasses import dataclass
from inspect import Parameter
from pathlib import Path
from typing import Annotated, Any

from typer import Option

from parc.errors import ParcError

FOR_HELP = Path(__file__).with_suffix(".json")
TYPES: dict[str, Any] = {"bool": bool, "int": int, "float": float, "str": str, "list": list[str], "dict": list[str]}


def as_option(name: str) -> str:
    return f"--{name.replace('_', '-')}"


@dataclass(frozen=True)
class Setting:
    name: str
    kind: str  # one of `TYPES`, which says what the option reads
    metavar: str | None
    help: str

    def parameter(self) -> Parameter:
        """As Typer reads it from a signature. Its default is None, so that a choice can be told from none."""
        option = as_option(self.name)
        if self.kind == "bool":
            flags = [f"{option}/--no-{option[2:]}"]
        elif len(self.name) == 1:
            flags = [f"-{self.name}", option]
        else:
            flags = [option]
        read = TYPES[self.kind]
        annotation: Any = Annotated[read | None, Option(*flags, metavar=self.metavar, help=self.help)]
        return Parameter(self.name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)

    def value_of(self, given: Any) -> Any:
        if self.kind != "dict":
            return given
        mapping = {}
        for entry in given:
            key, _, value = entry.rpartition("=")
            if not (key.strip() and value.strip()):
                raise ParcError(f"{as_option(self.name)} takes {self.metavar}, not {entry!r}.")
            mapping[key] = value
        return mapping


def settings_for_help() -> list[Setting]:
    """Those of our methods, as `declared` last wrote them down."""
    return [Setting(**one) for one in json.loads(FOR_HELP.read_bytes())]


def spread_mappings(arguments: list[str], settings: list[Setting]) -> list[str]:
    """Let an option such as --verbalizer take several LABEL=WORD at once."""
    options = [as_option(setting.name) for setting in settings if setting.kind == "dict"]
    spread: list[str] = []
    for argument in arguments:
        is_entry = "=" in argument and not argument.startswith("-")
        if is_entry and len(spread) >= 2 and spread[-2] in options:
            spread.append(spread[-2])
        spread.append(argument)
    return spread
