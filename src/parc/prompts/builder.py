"""Prompts as token ids. The mask and the special tokens are placed as ids, so no text can stand in for them."""

from array import array
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from parc.errors import ParcError
from parc.models.tokenizer import Tokenizer, Tokens, ids_of
from parc.prompts.pattern import parse

Text = tuple[str, str | None]  # a row's text and text_b
ENDING = 256  # characters; more than a word, which is as far as the pattern's next tokens look back


class Part(NamedTuple):
    """One row put through the pattern."""

    ids: array
    spans: list[tuple[int, int]]  # the tokens that are the row's own, and may be cut
    second: int = 0  # how many tokens at the end follow {sep}


class Chunk(NamedTuple):
    """A stretch of a filled pattern that is tokenised in one go, and what ends it."""

    text: str
    spans: list[tuple[int, int]]  # in characters
    stop: str | None


def label_ids(tokenizer: Tokenizer, words: Mapping[str, str]) -> list[list[int]]:
    """Each label's word as it is tokenised inside a sentence."""
    pieces = [list(ids) for ids in tokenizer.encode([f" {word.strip()}" for word in words.values()])]
    for at, ((label, word), ids) in enumerate(zip(words.items(), pieces, strict=True)):
        if not ids or tokenizer.unknown in ids:
            raise ParcError(f"The model cannot spell {word!r}, the word of the label {label!r}. Choose another word.")
        if (first := pieces.index(ids)) != at:
            raise ParcError(
                f"The labels {list(words)[first]!r} and {label!r} have words with the same tokens ({word!r}). "
                "Give each label its own word."
            )
    return pieces


class PromptBuilder:
    def __init__(self, tokenizer: Tokenizer, template: str, words: Mapping[str, str], layout: str = "plain") -> None:
        if tokenizer.mask is None:
            raise ParcError("The model's tokenizer has no mask token, so it cannot score prompts. Use a masked LM.")
        self.tokenizer = tokenizer
        self.pieces = parse(template)
        self.authors = layout == "authors"
        self.mask = tokenizer.mask
        self.words = list(words.values())
        self.label_ids = label_ids(tokenizer, words)
        self.limit = tokenizer.limit - max(map(len, self.label_ids)) + 1  # a word of n pieces needs n masks
        self.room_alone = self._room(contexts=False)
        self.room_with_contexts = self._room(contexts=True)
        if self.room_alone - _fixed(self.queries([("a", "a")])[0]) < 1:
            raise ParcError(
                f"The pattern {template!r} leaves no room for text in {tokenizer.limit} tokens. Shorten it."
            )

    def queries(self, texts: Sequence[Text], opening: bool = True) -> list[Part]:
        """`opening` says that no context comes before, so that no space does."""
        return self._parts([self._chunks(text, None, opening or self.authors) for text in self._abridged(texts)])

    def contexts(self, texts: Sequence[Text], labels: Sequence[int], opening: bool = True) -> list[Part]:
        rows = zip(self._abridged(texts), labels, strict=True)
        return self._parts([self._chunks(text, self.words[label], opening) for text, label in rows])

    def prompt(self, query: Part, contexts: Sequence[Part] = ()) -> tuple[Tokens, bool]:
        """The prompt, and whether it had to be shortened."""
        room = self.room_with_contexts if contexts else self.room_alone
        shortened = len(query.ids) + sum([len(context.ids) for context in contexts]) > room
        if shortened:
            query, contexts = _fit(query, contexts, room)
        single = self.tokenizer.single
        pair = self.tokenizer.pair
        body = query.ids
        second = 0
        if self.authors:
            cut = len(body) - query.second
            body = pair.start + body[:cut] + pair.middle + body[cut:] + pair.end
            second = query.second + len(pair.end) if pair.segmented else 0
            if not contexts:
                return Tokens(body, second), shortened
        ids = single.start[:]
        for context in contexts:
            ids += context.ids
        return Tokens(ids + body + single.end), shortened

    def _room(self, contexts: bool) -> int:
        single = self.tokenizer.single
        pair = self.tokenizer.pair
        room = self.limit
        if self.authors:
            room -= len(pair.start) + len(pair.middle) + len(pair.end)
        if contexts or not self.authors:
            room -= len(single.start) + len(single.end)
        return room

    def _abridged(self, rows: Sequence[Text]) -> list[Text]:
        """Without the middle of a text that is far longer than a prompt. Its end can change the pattern's tokens."""
        texts = [text or "" for row in rows for text in row]
        for at, beginning in enumerate(self.tokenizer.beginnings(texts, self.limit)):
            if len(beginning) < len(texts[at]):
                texts[at] = f"{beginning} {texts[at][-ENDING:]}"
        return list(zip(texts[::2], texts[1::2], strict=True))

    def _chunks(self, texts: Text, word: str | None, opening: bool) -> list[Chunk]:
        chunks: list[Chunk] = []
        text = "" if opening else " "
        spans: list[tuple[int, int]] = []
        for literal, field in self.pieces:
            text += literal
            if field in ("text", "text_b"):
                value = (texts[0] if field == "text" else texts[1]) or ""
                spans.append((len(text), len(text) + len(value)))
                text += value
            elif field == "mask" and word is not None:
                text += word
            elif field == "mask" or (field == "sep" and word is None and self.authors):
                chunks.append(Chunk(text.rstrip(), spans, field))
                text = ""
                spans = []
        return [*chunks, Chunk(text, spans, None)]

    def _parts(self, rows: Sequence[list[Chunk]]) -> list[Part]:
        encoded = self.tokenizer.encode_with_ends([chunk.text for chunks in rows for chunk in chunks])
        parts = []
        for chunks in rows:
            ids = ids_of()
            spans = []
            cut = None
            for chunk in chunks:
                more, ends = next(encoded)
                spans += [(len(ids) + bisect_right(ends, a), len(ids) + bisect_right(ends, b)) for a, b in chunk.spans]
                ids += more
                if chunk.stop == "mask":
                    ids.append(self.mask)
                elif chunk.stop == "sep":
                    cut = len(ids)
            parts.append(Part(ids, spans, 0 if cut is None else len(ids) - cut))
        return parts


def _fixed(part: Part) -> int:
    return len(part.ids) - sum(end - start for start, end in part.spans)


def _fit(query: Part, contexts: Sequence[Part], room: int) -> tuple[Part, list[Part]]:
    """Cut the contexts' text first and the query's last. Far contexts go if even their bare patterns do not fit."""
    kept = list(contexts)
    bare = sum(map(_fixed, contexts))
    while kept and bare + min(len(query.ids), max(room // 2, _fixed(query) + 1)) > room:
        bare -= _fixed(kept.pop())
    (query,) = _shorten([query], room - bare)
    return query, _shorten(kept, room - len(query.ids))


def _shorten(parts: Sequence[Part], room: int) -> list[Part]:
    """Cut the longest texts, at their ends, to one length: the greatest that fits."""
    sizes = sorted(end - start for part in parts for start, end in part.spans)
    room -= sum(map(_fixed, parts))
    for done, size in enumerate(sizes):
        if size * (len(sizes) - done) > room:
            return [_cut(part, room // (len(sizes) - done)) for part in parts]
        room -= size
    return list(parts)


def _cut(part: Part, most: int) -> Part:
    ids = part.ids
    second = part.second
    for start, end in reversed(part.spans):
        excess = end - start - most
        if excess > 0:
            if start >= len(ids) - second:
                second -= excess
            ids = ids[: start + most] + ids[end:]
    return Part(ids, [], second)
