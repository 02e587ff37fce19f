"""How the commands read their arguments."""

import logging
from collections import Counter
from typing import Any

from typer.core import TyperCommand

from parc.errors import ParcError

log = logging.getLogger(__name__)


class Command(TyperCommand):
    """Says so when a repeated option replaces its earlier value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and not option.multiple:
                log.warning("%s is given %d times, and only the last is used.", max(option.opts, key=len), count)
        return super().parse_args(ctx, args)


class Unparsed(TyperCommand):
    """Leaves all its arguments in the context's `args`, for a command whose options depend on them."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        ctx.args = args
        return args


def check_one_language_option(language: str | None, column: str | None) -> None:
    if language and column:
        raise ParcError("Give --language for the whole input, or --language-column, but not both.")
