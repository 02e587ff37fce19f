"""A cell that holds a list of labels, as programs print one."""

import json
import re

from parc.datasets.normalisation import is_visible
from parc.text import tidy

# A list as JSON has it, or as Python and numpy print one into a CSV file.
LIST_ITEM = r'"((?:[^"\\]|\\.)*)"' + r"|'((?:[^'\\]|\\.)*)'|(-?[0-9.]++)"
ITEMS = rf"\s*(?:(?:{LIST_ITEM})[,\s]*)*+"
LIST = re.compile(rf"\[{ITEMS}\]|\{{{ITEMS}\}}|c?\((?=.*['\",]){ITEMS}\)")  # "(1)" is no tuple
# Any other collection: items with no quotation marks, a list of collections, a mapping. "(0, 5]" is an interval.
COLLECTION = re.compile(r"\[[^\]]*[,;][^\]]*\]|\([^)]*,[^)]*\)|\[[\[{(].*\]|\{.*[,:].*\}", re.DOTALL)
ESCAPE = re.compile(r"((?:\\u[0-9a-fA-F]{4})+)|\\(.)")


def list_items(cell: str) -> list[str] | None:
    """None if the cell is no list."""
    if not LIST.fullmatch(cell):
        return None
    return [ESCAPE.sub(_unescaped, "".join(groups)) for groups in re.findall(LIST_ITEM, cell)]


def visible_labels(items: list[str]) -> list[str]:
    """Each of them once."""
    return list(dict.fromkeys(filter(None, (tidy(item) for item in items if is_visible(item)))))


def _unescaped(escape: re.Match[str]) -> str:
    code_points, character = escape.groups()
    if character is not None:
        return character
    return json.loads(f'"{code_points}"').encode(errors="replace").decode()  # half an emoji becomes a question mark
