"""A command whose options are the fields of a dataclass, and the settings of some methods."""

import inspect
from collections.abc import Sequence
from dataclasses import fields
from itertools import pairwise
from typing import Any

from typer import Typer
from typer.main import get_command

from parc.cli.parsing import Command
from parc.cli.settings import Setting, as_option, spread_mappings
from parc.errors import ParcError


def parse_arguments(options: type, settings: list[Setting], arguments: list[str], program: str) -> dict[str, Any]:
    """The dataclass's fields, with only the `settings` that were given. Exits after --help, or a mistake."""
    command = _command(options, settings)
    with command.make_context(program, spread_mappings(arguments, settings)) as context:
        given = command.invoke(context)
    chosen = {}
    for setting in settings:
        value = given.pop(setting.name)
        if value not in (None, []):
            chosen[setting.name] = setting.value_of(value)
    return given | {"settings": chosen}


def own_method_in(arguments: list[str]) -> str | None:
    """Which options there are depends on a user's own --method, so that is read before the others."""
    method = None
    for argument, following in pairwise([*arguments, None]):
        if argument == "--method":
            method = following
        elif argument and argument.startswith("--method="):
            method = argument.removeprefix("--method=")
    return method if method and ":" in method else None


def taken_names(options: type) -> list[str]:
    """Those that no setting of a user's own method may have."""
    return ["help", "o", *(one.name for one in fields(options))]


def refuse_fitting_with_load(options: Any, fitting: Sequence[str], saved: str) -> None:
    """`fitting` names the options that only a new fit reads. `saved` is what --load loads, such as "tagger"."""
    given = [name for name in fitting if getattr(options, name)] + list(options.settings)
    if options.load and given:
        raise ParcError(f"A saved {saved} has its own settings, so --load does not go with {as_option(given[0])}.")


def _command(options: type, settings: list[Setting]) -> Any:
    """A command that returns its options' values. Typer learns of them from a function's signature."""

    def values(**given: Any) -> dict[str, Any]:
        return given

    parameters = [one for one in inspect.signature(options).parameters.values() if one.name != "settings"]
    parameters += [setting.parameter() for setting in settings]
    values.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    values.__annotations__ = {one.name: one.annotation for one in parameters}
    app = Typer(add_completion=False, rich_markup_mode=None)
    app.command(cls=Command, no_args_is_help=True, help=options.__doc__)(values)
    return get_command(app)
