"""A CoNLL-U file as documents, and documents as CoNLL-U. Entities go in MISC, as NER=B-PER."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from parc.datasets.words.documents import Document, Tagged
from parc.datasets.words.entities import OUTSIDE, is_entity_tag
from parc.datasets.words.sentences import PARSE, POS, Sentence
from parc.datasets.words.trees import arc_in, checked_arc, depths
from parc.formats.conllu import (
    COLUMNS,
    DEPREL,
    EMPTY,
    FORM,
    HEAD,
    MISC,
    UPOS,
    ConlluSentence,
    Row,
    attributes_in,
    read_conllu,
    with_attribute,
)
from parc.formats.file import TableFile
from parc.formats.line_blocks import malformed

ENTITY_ATTRIBUTES = ("NER", "ner", "NE", "name")


@dataclass(frozen=True)
class ConlluFile:
    file: TableFile
    kind: str | None  # of the gold tags to read, if any

    def documents(self) -> Iterator[Document]:
        for number, sentence in enumerate(read_conllu(self.file), 1):
            words = [row[FORM] for row in sentence.words]
            document = Document.of_words(str(number), words, self._tags(sentence), sentence.comment("text"))
            yield replace(document, original=sentence)

    def _tags(self, sentence: ConlluSentence) -> list[str] | None:
        if self.kind == POS:
            return [row[UPOS] for row in sentence.words]
        if self.kind == PARSE:
            return self._tree(sentence)
        if self.kind and self._entity_attribute:
            return [attributes_in(row[MISC]).get(self._entity_attribute, OUTSIDE) for row in sentence.words]
        return None

    def _tree(self, sentence: ConlluSentence) -> list[str]:
        arcs = []
        for number, (row, line) in enumerate(zip(sentence.words, sentence.lines, strict=True), 1):
            try:
                arcs.append(checked_arc(row[UPOS], row[HEAD], row[DEPREL], number, len(sentence.lines)))
            except ValueError as error:
                raise malformed(self.file, line, str(error)) from None
        try:
            depths([arc.head for arc in arcs])
        except ValueError as error:
            raise malformed(self.file, sentence.lines[0], str(error)) from None
        return [arc.tag for arc in arcs]

    @cached_property
    def _entity_attribute(self) -> str | None:
        """Some files give it only to the words of an entity."""
        found = (_entity_attribute_in(row[MISC]) for sentence in read_conllu(self.file) for row in sentence.words)
        return next(filter(None, found), None)


def as_conllu(place: int, document: Document, tagged: list[Tagged], kind: str) -> str:
    """`place` is the document's among all, from 1."""
    if isinstance(document.original, ConlluSentence):
        sentences = [document.original]
    else:
        sentences = [_bare(sentence, f"{place}-{number}") for number, sentence in enumerate(document.sentences, 1)]
    for sentence, found in zip(sentences, tagged, strict=False):  # a block of comments alone has no tags
        for row, tag in zip(sentence.words, found.tags, strict=True):
            _fill(row, tag, kind)
    return "".join(map(str, sentences))


def _entity_attribute_in(misc: str) -> str | None:
    attributes = attributes_in(misc)
    return next((name for name in ENTITY_ATTRIBUTES if is_entity_tag(attributes.get(name, ""))), None)


def _fill(row: Row, tag: str, kind: str) -> None:
    if kind == POS:
        row[UPOS] = tag
    elif kind == PARSE:
        arc = arc_in(tag)
        row[HEAD] = str(arc.head)
        row[DEPREL] = arc.relation
        if row[UPOS] == EMPTY:
            row[UPOS] = arc.upos
    else:
        row[MISC] = with_attribute(row[MISC], _entity_attribute_in(row[MISC]) or ENTITY_ATTRIBUTES[0], tag)


def _bare(sentence: Sentence, name: str) -> ConlluSentence:
    """The format allows only NFC, and only single spaces."""
    rows = []
    text = ""
    for at, (word, (_, end)) in enumerate(zip(sentence.words, sentence.offsets, strict=True), 1):
        form = unicodedata.normalize("NFC", " ".join(word.split())) or EMPTY
        is_joined = at < len(sentence.words) and sentence.offsets[at][0] == end
        rows.append([str(at), form, *[EMPTY] * (COLUMNS - 3), "SpaceAfter=No" if is_joined else EMPTY])
        text += form if is_joined else f"{form} "
    return ConlluSentence([f"# sent_id = {name}", f"# text = {text.rstrip()}"], rows)
