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
from parc.datasets.words.table_file import TableOfTexts
from parc.datasets.words.trees import arc_in
from parc.errors import ParcError
from parc.formats.conll import Layout
from parc.formats.reading import FORMATS
from parc.formats.table import Record, in_chunks
from parc.formats.writing import WRITABLE, Column, arrow_type, types_of, write_rows
from parc.text import name_key

CONLLU = "conllu"
CONLL = "conll"
BY_SUFFIX = {
    **{suffix: kind for suffix, kind in FORMATS.items() if kind in WRITABLE and suffix != ".xlsm"},
    **dict.fromkeys(CONLLU_SUFFIXES, CONLLU),
    **dict.fromkeys(CONLL_SUFFIXES, CONLL),
    ".json": "json",
}
FLAT_FORMATS = ("csv", "tsv", "xlsx")  # which hold a list as JSON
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
        if isinstance(self.source, TableOfTexts) and self.format == "parquet":
            for at, cell in enumerate(document.original):
                self._types[at] |= types_of([cell])

    def write(self, path: Path, classes: Sequence[str], documents: TaggedDocuments) -> None:
        if self.format in (CONLLU, CONLL):
            with path.open("w", encoding="utf-8", newline="") as file:
                file.writelines(self._blocks(documents))
        else:
            self._write_table(path, classes, documents)

    def _format_of(self, suffix: str) -> str:
        if suffix not in ("", ".txt"):
            return BY_SUFFIX.get(suffix, suffix)
        if isinstance(self.source, TableOfTexts):
            return "jsonl"
        return CONLLU if isinstance(self.source, ConlluFile) or self.kind == PARSE else CONLL

    def _blocks(self, documents: TaggedDocuments) -> Iterator[str]:
        if self.format == CONLLU:
            return (as_conllu(number, *one, self.kind) for number, one in enumerate(documents, 1))
        layout = Layout()
        column = None
        if isinstance(self.source, ConllFile):
            layout = self.source.layout
            column = self.source.tag_column(self.kind)
        return (as_conll(*one, layout, column or layout.width) for one in documents)

    def _write_table(self, path: Path, classes: Sequence[str], documents: TaggedDocuments) -> None:
        theirs = self._their_columns()
        ours = self._our_types(classes)
        replaced = self.source.answer_columns(ours) if isinstance(self.source, TableOfTexts) else {}
        kept = [at for at in theirs if at not in replaced.values()]
        taken = {name_key(theirs[at].name) for at in kept}
        added = [
            Column(theirs[replaced[name]].name if name in replaced else _free(name, taken), ours[name]) for name in ours
        ]

        def records() -> Iterator[Record]:
            for number, (document, tagged) in enumerate(documents, 1):
                cells = self._their_cells(document)
                values = self._our_values(document, tagged, classes)
                yield number, [*(cells[at] for at in kept), *(values[name] for name in ours)]

        columns = [*(theirs[at] for at in kept), *added]
        sources = [self.source.table] if isinstance(self.source, TableOfTexts) else []
        write_rows(path, self.format, columns, in_chunks(records(), len(columns)), *sources)

    def _their_columns(self) -> dict[int, Column]:
        """By their positions. A workbook's hidden columns stay out of other files."""
        if not isinstance(self.source, TableOfTexts):
            return dict(enumerate([Column("text", pa.string()), Column("words", pa.list_(pa.string()))]))
        table = self.source.table
        types = table.schema.types if table.schema else [arrow_type(self._types[at]) for at in range(len(table.header))]
        hidden = table.sheet.hidden_columns if table.sheet else ()
        columns = [Column(*column, table.format in ("csv", "tsv")) for column in zip(table.header, types, strict=True)]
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
            types |= dict.fromkeys((f"entities_{label}" for label in classes), pa.string())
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
                values[f"entities_{label}"] = "; ".join(
                    one["text"] for one in values["entities"] if one["label"] == label
                )
        return values


def _free(ours: str, taken: set[str]) -> str:
    name = ours
    while name_key(name) in taken:
        name = f"parc_{name}"
    if name != ours:
        log.warning("The input has a column %r, which is kept as it is. The new ones are in %r.", ours, name)
    return name
