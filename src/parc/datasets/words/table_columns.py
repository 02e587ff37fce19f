"""Which of a table's columns hold its words and its gold answers, as far as its first rows show."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from parc.datasets.words.entities import is_entity_tag
from parc.datasets.words.records import is_span
from parc.datasets.words.sentences import ENTITIES, UNKNOWN
from parc.formats.json_rows import WORD_COLUMNS
from parc.formats.table import OUR_PREFIX, Chunk, Table

NAMES_OF = "entities_"  # and a type: the column that lists a row's entities of that type


@dataclass(frozen=True)
class WordColumns:
    """Each is a position, or None if the table has no such column."""

    table: Table

    @cached_property
    def text(self) -> int | None:
        name = self.table.file.text_column
        found = self.table.require(name, "text_column") if self.words is None else self.table.find(name)
        return None if found == self.words else found

    @cached_property
    def id(self) -> int | None:
        return self.table.find("id")

    @cached_property
    def words(self) -> int | None:
        return self._lists([*WORD_COLUMNS, self.table.file.text_column], lambda items: isinstance(items[0], str))

    @cached_property
    def word_records(self) -> int | None:
        """As `parc tag` writes them for a text."""
        return self._lists([f"{OUR_PREFIX}words", "words"], lambda items: is_span(items[0]))

    @cached_property
    def spans(self) -> int | None:
        return self._lists(
            [f"{OUR_PREFIX}entities", "entities", "spans", "label", "labels"], lambda items: is_span(items[0])
        )

    @cached_property
    def names(self) -> dict[str, int]:
        """By the type of entity."""
        return {
            name.removeprefix(NAMES_OF): at for at, name in enumerate(self.table.header) if name.startswith(NAMES_OF)
        }

    @cached_property
    def heads(self) -> int | None:
        return self._lists(["heads", "head"])

    @cached_property
    def relations(self) -> int | None:
        return self._lists(["relations", "deprels", "deprel"])

    @cached_property
    def confidences(self) -> int | None:
        return self._lists(["confidences"])

    def tags(self, kind: str) -> int | None:
        """Those of entities; or for another kind of task, parts of speech."""
        return self._entity_tags if kind == ENTITIES else self._other_tags

    @cached_property
    def _entity_tags(self) -> int | None:
        named = self._lists(["ner_tags", "ner"])
        return self._generic_tags(_are_entity_tags) if named is None else named

    @cached_property
    def _other_tags(self) -> int | None:
        named = self._lists(["upos", "pos_tags", "pos"])
        return self._generic_tags(lambda items: not _are_entity_tags(items)) if named is None else named

    def _generic_tags(self, fit: Callable[[list[Any]], bool]) -> int | None:
        """Under such a name, a list may as well be of the whole row's topics."""
        for name in (f"{OUR_PREFIX}tags", "tags", "labels"):
            column = self._lists([name], lambda items: not is_span(items[0]) and fit(items))
            if column is None or self.words is None:
                continue
            pairs = zip(self._top_cells(column), self._top_cells(self.words), strict=True)
            matches = [len(tags) == len(words) for tags, words in pairs if isinstance(tags, list) and words]
            if len(matches) == 1 or sum(matches) >= len(matches) / 2:
                return column
        return None

    def _lists(self, names: Sequence[str], fit: Callable[[list[Any]], bool] | None = None) -> int | None:
        """The first of these columns that mostly holds lists, whose items all together `fit`."""
        for column in map(self.table.find, names):
            if column is None:
                continue
            cells = [cell for cell in self._top_cells(column) if cell not in (None, "")]
            broken = [cell for cell in cells if isinstance(cell, str) and cell.startswith(('[{"', '["'))]
            lists = [cell for cell in cells if isinstance(cell, list)]
            items = [item for cell in lists for item in cell]
            if len(lists) + len(broken) > len(cells) / 2 and (not items or fit is None or fit(items)):
                return column
        return None

    def _top_cells(self, column: int) -> list[Any]:
        return [] if self._top is None else list(map(as_list, self._top.values(column)))

    @cached_property
    def _top(self) -> Chunk | None:
        return next(self.table.chunks(), None)


def as_list(cell: Any) -> Any:
    """A format with no lists holds them as JSON."""
    if not (isinstance(cell, str) and cell.startswith("[")):
        return cell
    try:
        return json.loads(cell)
    except ValueError, RecursionError:
        return cell


def _are_entity_tags(items: list[Any]) -> bool:
    known = [item for item in items if item not in (None, UNKNOWN)]
    return sum(is_entity_tag(str(item)) for item in known) > len(known) / 2
