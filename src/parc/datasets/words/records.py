"""Documents as plain lists and dicts, which is how JSON Lines and Python's callers have them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby
from numbers import Integral
from typing import Any

import regex

from parc.datasets.normalisation import is_visible
from parc.datasets.words.documents import Document, Tagged
from parc.datasets.words.entities import Entity, entities_in
from parc.datasets.words.sentences import ENTITIES, PARSE, UNKNOWN, Sentence
from parc.datasets.words.trees import arc_in, checked_arc, depths
from parc.text import MAX_CHARACTERS, MAX_WORDS

Record = dict[str, Any]
KEYS = {
    "start": ("start", "start_offset"),
    "end": ("end", "end_offset"),
    "label": ("label", "labels", "type", "entity", "tag"),
}
DIGITS = 4  # of a confidence


def from_text(name: str, text: str, spans: Sequence[Any] | None) -> Document:
    """A span is a mapping with `start`, `end` and `label`, or those three in a list. Any fault is a ValueError."""
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"the text is over the limit of {MAX_CHARACTERS:,} characters. Cut it into several")
    return Document.of_text(name, text, None if spans is None else [_entity(span, text) for span in spans])


def from_words(
    name: str, words: Sequence[Any], tags: Sequence[Any] | None, kind: str | None, text: str | None
) -> Document:
    """A parsed word's tag is its head and its relation, and perhaps its part of speech after those."""
    return Document.of_words(name, *_checked(words, tags, kind), text)


def from_word_records(name: str, text: str, records: Sequence[Record], kind: str | None) -> Document:
    """Those that `word_records` made, and that someone may have corrected. If the text has changed, it is cut anew."""
    sentences = []
    try:
        for _, group in groupby(records, lambda record: record.get("sentence")):
            words = list(group)
            tags = [_tag_in(word, kind) for word in words] if kind and kind != ENTITIES else None
            offsets = [(int(word["start"]), int(word["end"])) for word in words]
            sentences.append(Sentence(*_checked([word["text"] for word in words], tags, kind), offsets))
    except KeyError, TypeError, AttributeError:
        raise ValueError("each word needs a `start`, an `end` and a `text`") from None
    slices = (zip(one.words, one.offsets, strict=True) for one in sentences)
    are_in_place = all(text[start:end] == word for pairs in slices for word, (start, end) in pairs)
    if not are_in_place or is_visible(text[sentences[-1].offsets[-1][1] :]):
        return from_text(name, text, None)
    return Document(name, text, sentences)


def spans_of_names(text: str, names: Mapping[str, Sequence[str]]) -> list[Entity]:
    """Every place where a name stands as whole words, or else wherever it stands. A longer name comes first."""
    spans: list[Entity] = []
    typed = {(name, label) for label, its_names in names.items() for name in its_names}
    for name, label in sorted(typed, key=lambda entry: (-len(entry[0]), entry)):
        whole = list(regex.finditer(rf"(?<!\w){regex.escape(name)}(?!\w)", text))
        places = [match.span() for match in whole or regex.finditer(regex.escape(name), text)]
        if not places:
            raise ValueError(f"the name {name[:40]!r} is not in the text. Copy it as it stands there")
        spans += [
            Entity(start, end, label)
            for start, end in places
            if all(end <= one.start or one.end <= start for one in spans)
        ]
    return spans


def names_by_type(document: Document) -> dict[str, list[str]]:
    """Of its gold entities, in order."""
    names = defaultdict(list)
    for sentence in document.labelled_sentences():
        for first, stop, label in entities_in(sentence.tags or []):
            names[label].append(document.text[sentence.offsets[first][0] : sentence.offsets[stop - 1][1]])
    return names


def entity_records(document: Document, tagged: Sequence[Tagged]) -> list[Record]:
    """An entity's confidence is that of its least sure word."""
    records = []
    for sentence, found in zip(document.sentences, tagged, strict=True):
        for first, stop, label in entities_in(found.tags):
            start = sentence.offsets[first][0]
            end = sentence.offsets[stop - 1][1]
            confidence = round(min(found.confidences[first:stop]), DIGITS)
            records.append(_record(start, end, document.text[start:end], label, confidence))
    return records


def word_records(document: Document, tagged: Sequence[Tagged], kind: str) -> list[Record]:
    """Sentences count from 1, and so does a head within its sentence."""
    records = []
    for number, (sentence, found) in enumerate(zip(document.sentences, tagged, strict=True), 1):
        for word, span, tag, confidence in zip(sentence.words, sentence.offsets, *found, strict=True):
            record = _record(*span, word, tag, round(confidence, DIGITS)) | {"sentence": number}
            if kind == PARSE:
                arc = arc_in(tag)
                record |= {"label": arc.upos, "head": arc.head, "relation": arc.relation}
            records.append(record)
    return records


def is_span(value: Any) -> bool:
    if isinstance(value, Mapping):
        return any(key in value for key in KEYS["start"])
    return isinstance(value, list | tuple) and len(value) == 3


def _record(start: int, end: int, text: str, label: str, confidence: float) -> Record:
    return {"start": start, "end": end, "text": text, "label": label, "confidence": confidence}


def _tag_in(word: Record, kind: str) -> Any:
    return (word.get("head"), word.get("relation"), word.get("label")) if kind == PARSE else word.get("label")


def _entity(span: Any, text: str) -> Entity:
    if not is_span(span):
        raise ValueError(f"an entity needs a start, an end and a label, and {str(span)[:60]} has not")
    if isinstance(span, Mapping):
        start, end, label = (next((span[key] for key in keys if key in span), None) for keys in KEYS.values())
    else:
        start, end, label = span
    if isinstance(label, list) and len(label) == 1:  # as Label Studio has it
        (label,) = label
    if not (isinstance(start, Integral) and isinstance(end, Integral) and isinstance(label, str) and label.strip()):
        raise ValueError(f"an entity needs two whole numbers and a label, and {str(span)[:60]} has not")
    entity = Entity(int(start), int(end), " ".join(label.split()))
    quoted = span.get("text") if isinstance(span, Mapping) else None
    found = text[entity.start : entity.end]
    if isinstance(quoted, str) and quoted.strip() != found.strip():
        raise ValueError(
            f"the entity {quoted[:40]!r} is not at {start} to {end}, where the text has {found[:40]!r}. "
            "Count characters from 0, and end just past the entity"
        )
    return entity


def _checked(words: Sequence[Any], tags: Sequence[Any] | None, kind: str | None) -> tuple[list[str], list[str] | None]:
    if len(words) > MAX_WORDS:
        raise ValueError(f"the sentence has over {MAX_WORDS:,} words. Cut it into several")
    for word in words:
        if not (isinstance(word, str) and word):
            raise ValueError(f"a word must be text, not {word!r}")
    if tags is None:
        return list(words), None
    if len(tags) != len(words):
        raise ValueError(f"there are {len(words)} words and {len(tags)} tags")
    if kind == PARSE:
        return list(words), _tree(tags)
    for tag in tags:
        if not (tag is None or isinstance(tag, str)):
            raise ValueError(f"a tag must be its name, such as B-PER or NOUN, not {tag!r}")
    return list(words), [" ".join((tag or "").split()) or UNKNOWN for tag in tags]


def _tree(tags: Sequence[Any]) -> list[str]:
    arcs = []
    for number, tag in enumerate(tags, 1):
        if not (isinstance(tag, list | tuple) and len(tag) in (2, 3)):
            raise ValueError(f"a parsed word has a head and a relation, not {tag!r}")
        head, relation, upos = (UNKNOWN if part is None else str(part) for part in [*tag, None][:3])
        arcs.append(checked_arc(upos, head, relation, number, len(tags)))
    depths([arc.head for arc in arcs])
    return [arc.tag for arc in arcs]
