"""The output of `parc tag`: its format, and for a table, its columns."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa

from parc.datasets.words.conll_file import ConllFile, as_conll
from parc.datasets.words.conllu_file import ConlluFile, as_conllu
from parc.datasets.words.documents import Document, Tagged
from parc.datasets.words.files import CONLL_SUFFIXES, CONLLU_SUFFIXES, WordFile
from parc.datasets.words.records import DIGITS, entity_records, word_records
from parc.datasets.words.sentences import ENTITIES, PARSE
from parc.datasets.words.table_columns import NAMES_OF
from parc.datasets.words.table_file import TableOfTexts
from parc.datasets.words.trees import arc_in
from parc.errors import ParcError
from parc.formats.conll import Layout
from parc.formats.table import Record, free_name, in_chunks
from parc.formats.writing import WRITABLE, WRITABLE_SUFFIXES, Column, columns_of, types_of, write_rows
from parc.text import name_key

CONLLU = "conllu"
CONLL = "conll"
BY_SUFFIX = {
    **WRITABLE_SUFFIXES,
    **dict.fromkeys(CONLLU_SUFFIXES, CONLLU),
    **dict.fromkeys(CONLL_SUFFIXES, CONLL),
    ".json": "json",
}
FLAT_FORMATS = ("csv", "tsv", "xlsx")  # which hold a list as JSON
WORDS_IN_A_CELL = 200  # of a workbook, as each takes up to 160 characters
SPAN = {"start": pa.int64(), "end": pa.int64(), "text": pa.string(), "label": pa.string(), "confidence": pa.float64()}
WORD = SPAN | {"sentence": pa.int64()}
PARSED_WORD = WORD | {"head": pa.int64(), "relation": pa.string()}

TaggedDocuments = Iterable[tuple[Document, list[Tagged]]]

log = logging.getLogger(__name__)


class TagOutput:
    def __init__(self, name: str, chosen_format: str | None, source: WordFile, kind: str) -> None:
        self.source = source
        self.kind = kind
        self.format = chosen_format or self._format_of(Path(name).suffix.lower())
        if self.format not in BY_SUFFIX.values():
            raise ParcError(f"Cannot write {self.format} files. Use one of: {', '.join([CONLLU, CONLL, *WRITABLE])}.")
        if kind == PARSE and self.format == CONLL:
            raise ParcError("A tree does not fit in a word and its tag. End -o in .conllu or .jsonl.")
        self._types: dict[int, set[type]] = defaultdict(set)  # of a table's columns

    def note(self, document: Document) -> None:
        """Each document, before any is written."""
        has_records = self.kind != ENTITIES and not self._has_given_words
        words = sum(len(sentence.words) for sentence in document.sentences)
        if self.format == "xlsx" and has_records and words > WORDS_IN_A_CELL:
            raise ParcError(
                f"The text of row {document.name} has more words than a workbook's cell holds. Write .jsonl or .conllu."
            )
        if isinstance(self.source, TableOfTexts) and self.format == "parquet":
            for at, cell in enumerate(document.original):
                self._types[at] |= types_of([cell])

    def write(self, path: Path, classes: Sequence[str], documents: TaggedDocuments) -> None:
        if self.format in (CONLLU, CONLL):
            with path.open("w", encoding="utf-8", newline="") as file:
                file.writelines(self._blocks(classes, documents))
        else:
            self._write_table(path, classes, documents)

    def _format_of(self, suffix: str) -> str:
        if suffix not in ("", ".txt") and not self._is_like_input(suffix):
            return BY_SUFFIX.get(suffix, suffix)
        if isinstance(self.source, TableOfTexts):
            return "jsonl"
        return CONLLU if isinstance(self.source, ConlluFile) or self.kind == PARSE else CONLL

    def _is_like_input(self, suffix: str) -> bool:
        """Either kind of CoNLL file may have another's suffix, or that of a table."""
        return not isinstance(self.source, TableOfTexts) and suffix == self.source.file.path.suffix.lower()

    def _blocks(self, classes: Sequence[str], documents: TaggedDocuments) -> Iterator[str]:
        if self.format == CONLLU:
            return (as_conllu(number, *one, self.kind) for number, one in enumerate(documents, 1))
        layout = Layout()
        column = 1
        if isinstance(self.source, ConllFile):
            layout = self.source.layout
            column = self.source.column_for(self.kind, classes)
        return (as_conll(*one, layout, column) for one in documents)

    def _write_table(self, path: Path, classes: Sequence[str], documents: TaggedDocuments) -> None:
        theirs = self._their_columns()
        ours = self._our_types(classes)
        replaced = {name: at for name, at in self._earlier_answers().items() if name in ours and at in theirs}
        kept = [at for at in theirs if at not in replaced.values()]
        taken = {name_key(theirs[at].name) for at in kept}
        added = []
        for name, kind in ours.items():
            title = theirs[replaced[name]].name if name in replaced else _free(name, taken)
            added.append(Column(title, kind))

        def records() -> Iterator[Record]:
            for number, (document, tagged) in enumerate(documents, 1):
                cells = self._their_cells(document)
                values = self._our_values(document, tagged, classes)
                yield number, [*(cells[at] for at in kept), *(values[name] for name in ours)]

        columns = [*(theirs[at] for at in kept), *added]
        sources = [self.source.table] if isinstance(self.source, TableOfTexts) else []
        write_rows(path, self.format, columns, in_chunks(records(), len(columns)), *sources)

    def _earlier_answers(self) -> dict[str, int]:
        """The input's columns that ours take the place of."""
        if not isinstance(self.source, TableOfTexts):
            return {}
        columns = self.source.columns
        found = {
            "tags": columns.tags(self.kind),
            "heads": columns.heads,
            "relations": columns.relations,
            "confidences": columns.confidences,
            "words": columns.word_records,
            "entities": self._earlier_entities(),
            **{NAMES_OF + label: at for label, at in columns.names.items()},
        }
        return {name: at for name, at in found.items() if at is not None}

    def _earlier_entities(self) -> int | None:
        """Gold under another name stays beside ours."""
        assert isinstance(self.source, TableOfTexts)
        spans = self.source.columns.spans
        return spans if spans is not None and self.source.table.header[spans].endswith("entities") else None

    def _their_columns(self) -> dict[int, Column]:
        """By their positions. A workbook's hidden columns stay out of other files."""
        if not isinstance(self.source, TableOfTexts):
            return {0: Column("text", pa.string()), 1: Column("words", pa.list_(pa.string()))}
        table = self.source.table
        hidden = table.sheet.hidden_columns if table.sheet else ()
        columns = columns_of(table, self._types)
        return {at: column for at, column in enumerate(columns) if at not in hidden}

    def _their_cells(self, document: Document) -> Sequence[Any]:
        if isinstance(self.source, TableOfTexts):
            return document.original
        return [document.text, [word for sentence in document.sentences for word in sentence.words]]

    @property
    def _has_given_words(self) -> bool:
        return not isinstance(self.source, TableOfTexts) or self.source.has_words

    def _our_types(self, classes: Sequence[str]) -> dict[str, pa.DataType]:
        types = {}
        if self._has_given_words:
            types["tags"] = pa.list_(pa.string())
            if self.kind == PARSE:
                types |= {"heads": pa.list_(pa.int64()), "relations": pa.list_(pa.string())}
            types["confidences"] = pa.list_(pa.float64())
        elif self.kind != ENTITIES:
            types["words"] = pa.list_(pa.struct(PARSED_WORD if self.kind == PARSE else WORD))
        if self.kind == ENTITIES and self.format in FLAT_FORMATS:
            types |= dict.fromkeys((NAMES_OF + label for label in classes), pa.string())
        if self.kind == ENTITIES:
            types["entities"] = pa.list_(pa.struct(SPAN))
        return types

    def _our_values(self, document: Document, tagged: list[Tagged], classes: Sequence[str]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        if self._has_given_words:
            values["tags"] = [tag for sentence in tagged for tag in sentence.tags]
            values["confidences"] = [round(one, DIGITS) for sentence in tagged for one in sentence.confidences]
            if self.kind == PARSE:
                arcs = list(map(arc_in, values["tags"]))
                values["tags"] = [arc.upos for arc in arcs]
                values |= {"heads": [arc.head for arc in arcs], "relations": [arc.relation for arc in arcs]}
        elif self.kind != ENTITIES:
            values["words"] = word_records(document, tagged, self.kind)
        if self.kind == ENTITIES:
            values["entities"] = entity_records(document, tagged)
            for label in classes:
                values[NAMES_OF + label] = "; ".join(one["text"] for one in values["entities"] if one["label"] == label)
        return values


def _free(ours: str, taken: set[str]) -> str:
    name = free_name(ours, taken)
    if name != ours:
        log.warning("The input has a column %r, which is kept as it is. The new ones are in %r.", ours, name)
    return name
