"""Text to token ids, such that no text can become a special token."""

from array import array
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
import tokenizers
lazy from transformers import AutoTokenizer

from parc.errors import ParcError
from parc.models.beginnings import beginnings, in_groups
from parc.models.hub import Model
from parc.models.hub.families import first_position

COMPOSITE = ("한국어", "𐒀𐒁𐒂")  # letters that some tokenizers take apart, into jamo or into bytes


class Tokens(NamedTuple):
    """One input of an encoder."""

    ids: array
    second: int = 0  # how many tokens at the end are in segment 1

    @property
    def content(self) -> bytes:
        return self.ids.tobytes() + self.second.to_bytes(4)


class Frame(NamedTuple):
    """The special tokens around one text or two."""

    start: array
    middle: array
    end: array
    segmented: bool  # whether the second text has a segment of its own


def ids_of(*values: int) -> array:
    return array("i", values)


class Tokenizer:
    def __init__(self, model: Model) -> None:
        self.backend = _backend(model)
        self.backend.no_padding()
        self.backend.no_truncation()
        self.backend.encode_special_tokens = True
        settings = model.settings("special_tokens_map.json") | model.settings("tokenizer_config.json")
        self.mask = self._named(settings.get("mask_token"), "[MASK]", "<mask>")
        self.unknown = self._named(settings.get("unk_token"), "[UNK]", "<unk>")
        # A SentencePiece vocabulary lists its special tokens as ordinary pieces, and would still pick them.
        self._spelled = {
            number: [self.backend.token_to_id(letter) or self.unknown or 0 for letter in token.content]
            for number, token in self.backend.get_added_tokens_decoder().items()
            if token.special and number != self.unknown
        }
        self.single = self._frame("a")
        self.pair = self._frame("a", "a")
        config = model.settings()
        self.positions = config.get("max_position_embeddings", 512) - first_position(config)
        self.limit = int(min(self.positions, settings.get("model_max_length") or self.positions))

    @cached_property
    def special(self) -> set[int]:
        """The ids that stand for no text, with the unknown token's."""
        named = {number for number in (self.mask, self.unknown) if number is not None}
        return {*self._spelled, *named, *self.single.start, *self.single.end}

    def limit_given(self, configured: int | None) -> int:
        """The most tokens that a sentence encoder reads, if its own settings say `configured`."""
        return min(configured or self.limit, self.positions)

    def encode(self, texts: Sequence[str]) -> list[array]:
        return list(self._encoded(texts))

    def encode_with_ends(self, texts: Sequence[str]) -> Iterator[tuple[array, list[int]]]:
        """Each text's ids, and the character at which each token ends."""
        for group in in_groups(texts):
            for encoding in self.backend.encode_batch(group, add_special_tokens=False):
                raw = encoding.ids
                ends = [end for _, end in encoding.offsets]
                ids = self._as_text(raw)
                if len(ids) != len(raw):
                    ends = [end for number, end in zip(raw, ends, strict=True) for _ in self._spelled.get(number, [0])]
                yield ids, ends

    def beginnings(self, texts: Sequence[str], tokens: int) -> list[str]:
        return beginnings(texts, tokens, self._encoded)

    def first_ids(self, texts: Sequence[str], tokens: int) -> list[array]:
        return [ids[:tokens] for ids in self._encoded(self.beginnings(texts, tokens))]

    def too_long(self, texts: Sequence[str], limit: int) -> np.ndarray:
        """Which texts `framed` cuts."""
        room = limit - len(self.single.start) - len(self.single.end)
        # Most texts are too short to need tokenising: a token is at least a character, or else a byte.
        if any(len(ids) > len(word) + 1 for word, ids in zip(COMPOSITE, self._encoded(COMPOSITE), strict=True)):
            long = np.array([len(text.encode()) >= room for text in texts], bool)
        else:
            long = np.array([len(text) >= room for text in texts], bool)
        long[long] = [len(ids) > room for ids in self.first_ids(list(compress(texts, long)), room + 1)]
        return long

    def framed(self, texts: Sequence[str], limit: int) -> list[Tokens]:
        start, _, end, _ = self.single
        return [Tokens(start + ids + end) for ids in self.first_ids(texts, limit - len(start) - len(end))]

    def framed_pairs(self, firsts: Sequence[str], seconds: Sequence[str], limit: int) -> list[Tokens]:
        """Two segments. Where they do not fit, the longer is cut first."""
        start, middle, end, segmented = self.pair
        room = limit - len(start) - len(middle) - len(end)
        framed = []
        for a, b in zip(self.first_ids(firsts, room), self.first_ids(seconds, room), strict=True):
            b = b[: max(room // 2, room - len(a))]
            a = a[: room - len(b)]
            second = len(b) + len(end) if segmented else 0
            framed.append(Tokens(start + a + middle + b + end, second))
        return framed

    def _encoded(self, texts: Sequence[str]) -> Iterator[array]:
        for group in in_groups(texts):
            for encoding in self.backend.encode_batch_fast(group, add_special_tokens=False):
                yield self._as_text(encoding.ids)

    def _as_text(self, ids: list[int]) -> array:
        if not self._spelled.keys().isdisjoint(ids):
            ids = [piece for number in ids for piece in self._spelled.get(number, [number])]
        return array("i", ids)

    def _named(self, configured: str | dict[str, str] | None, *usual: str) -> int | None:
        if isinstance(configured, dict):
            configured = configured["content"]
        names = [configured] if configured else usual
        for name in names:
            number = self.backend.token_to_id(name)
            if number is not None:
                return number
        return None

    def _frame(self, text: str, text_b: str | None = None) -> Frame:
        encoding = self.backend.encode(text, text_b)
        ids = array("i", encoding.ids)
        owners = encoding.sequence_ids
        first = [at for at, owner in enumerate(owners) if owner == 0]
        last = [at for at, owner in enumerate(owners) if owner == (0 if text_b is None else 1)]
        return Frame(ids[: first[0]], ids[first[-1] + 1 : last[0]], ids[last[-1] + 1 :], any(encoding.type_ids))


def _backend(model: Model) -> tokenizers.Tokenizer:
    try:
        if (model.folder / "tokenizer.json").exists():
            return tokenizers.Tokenizer.from_file(str(model.folder / "tokenizer.json"))
        backend = AutoTokenizer.from_pretrained(model.folder, trust_remote_code=False).backend_tokenizer
    except ParcError:
        raise
    except Exception as error:  # tokenizers raises a bare Exception
        raise ParcError(f"Cannot read the tokenizer of {model.location}: {error}") from None
    if backend.get_vocab_size() <= len(backend.get_added_tokens_decoder()):
        raise ParcError(f"{model.location} has no tokenizer files. Save the tokenizer beside the model.")
    return backend
