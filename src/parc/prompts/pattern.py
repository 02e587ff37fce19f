"""A pattern: literal text around {text}, {text_b} and {mask}."""

from collections import Counter
from string import Formatter

from parc.errors import ParcError

# {sep} marks where the second segment starts in the authors' layout; the plain layout ignores it.
FIELDS = ("text", "text_b", "mask", "sep")

Piece = tuple[str, str | None]  # literal text, and the field after it


def default_pattern(pair: bool) -> str:
    return "{text}? {mask}, {text_b}" if pair else "{text} Topic: {mask}"


def parse(template: str) -> list[Piece]:
    try:
        parsed = list(Formatter().parse(template))
    except ValueError:
        raise ParcError(f"The pattern {template!r} has a lone brace. Write {{{{ or }}}} for a literal one.") from None
    for _, field, spec, conversion in parsed:
        if field is not None and (field not in FIELDS or spec or conversion):
            raise ParcError(
                f"The pattern {template!r} has the unknown field {{{field}}}. Use {{text}}, {{text_b}} and {{mask}}."
            )
    counts = Counter(field for _, field, _, _ in parsed)
    for field in FIELDS:
        if counts[field] > 1 or (not counts[field] and field in ("text", "mask")):
            raise ParcError(f"The pattern {template!r} has {{{field}}} {counts[field]} times. It needs exactly one.")
    return [(literal, field) for literal, field, _, _ in parsed]


def takes_pairs(template: str) -> bool:
    return any(field == "text_b" for _, field in parse(template))
