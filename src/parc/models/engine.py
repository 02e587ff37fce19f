"""Models behind the cache: each is loaded only when an answer is missing, and at most once."""

import gc
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import compress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from parc.data.arrays import Shelf
from parc.data.cache import Cache, keys_of
from parc.data.files import canonical, digest
from parc.models import NUMERICS
from parc.models.hardware import detect
from parc.models.hub import Model, resolve
from parc.models.recipe import Recipe, recipe_of
from parc.models.tokens import Tokenizer, Tokens

if TYPE_CHECKING:
    from parc.models.episodic import EpisodicMaskedLM
    from parc.models.masked import MaskedLM
    from parc.models.sentence import LibraryEncoder, SentenceEncoder

UNKNOWN_WARNING = 0.05
UNKNOWN_SAMPLE = 200  # texts

log = logging.getLogger(__name__)


class Engine:
    def __init__(self, cache: Path | None, precision: str = "auto", fewest: int = 1) -> None:
        """A call that computes fewer than `fewest` vectors stores none, so that single rows do not make a file each."""
        self.root, self.hardware, self.fewest = cache, detect(precision), fewest
        self.tally: Counter[str] = Counter()  # of fine-tuned models
        self.training_seconds = 0.0
        self._kept: dict[tuple[str, object], Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        """A copy, such as joblib makes, loads its models anew."""
        return vars(self) | {"_kept": {}}

    def model(self, name: str) -> Model:
        return self.once("model", name, lambda: resolve(name))

    def tokenizer(self, name: str) -> Tokenizer:
        return self.once("tokenizer", name, lambda: Tokenizer(self.model(name)))

    def cache(self, kind: str, model: str, *scope: object) -> Cache:
        scope = self._scope(model, scope)
        return self.once("cache", canonical([kind, scope]), lambda: Cache(self.root, kind, scope, self.fewest))

    def shelf(self, kind: str, model: str, *scope: object, used: bool = True) -> Shelf:
        return Shelf(self.root / kind / digest(self._scope(model, scope)) if self.root and used else None)

    def _scope(self, model: str, more: Sequence[object]) -> tuple[object, ...]:
        return self.model(model).identity, self.hardware.precision, NUMERICS, *more

    def embed(self, model: str, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors, [texts, dimensions]."""
        return self.cache("embeddings", model).fetch(
            keys_of(text.encode() for text in texts), lambda missing: self.encoder(model)([texts[at] for at in missing])
        )

    def embed_with_layer(self, model: str, texts: Sequence[str], layer: int) -> np.ndarray:
        """Each embedding and one layer's mean state, side by side. One pass serves `embed` as well."""
        keys = keys_of(text.encode() for text in texts)

        def compute(missing: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
            return self.encoder(model).with_layer([texts[at] for at in missing], layer)  # type: ignore[union-attr]

        both = self.cache("layers", model, layer).fetch(keys, compute)
        self.cache("embeddings", model).offer(keys, both[:, : -self.model(model).settings()["hidden_size"]])
        return both

    def layer_means(self, model: str, texts: Sequence[str]) -> np.ndarray:
        """The mean state of the embeddings and of each block: [texts, layers, width]."""

        def compute(missing: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
            return self.encoder(model).layer_means([texts[at] for at in missing])

        found = self.cache("layers", model, "all").fetch(keys_of(text.encode() for text in texts), compute)
        settings = self.model(model).settings()
        return found.reshape(len(texts), -1, settings.get("hidden_size") or settings["dim"])

    def too_long(self, model: str, texts: Sequence[str]) -> np.ndarray:
        """Which texts are longer than this encoder reads."""
        tokenizer = self.tokenizer(model)
        room = self._longest(model) - len(tokenizer.single.start) - len(tokenizer.single.end)
        long = np.array([len(text) >= room for text in texts], bool)  # a token is at least one character
        long[long] = [len(ids) > room for ids in tokenizer.encode(list(compress(texts, long)))]
        return long

    def lengths(self, model: str, texts: Sequence[str]) -> list[int]:
        """How many tokens this encoder reads of each text."""
        return [len(tokens.ids) for tokens in self.tokenizer(model).framed(texts, self._longest(model))]

    def _longest(self, model: str) -> int:
        return self.once("recipe", model, lambda: recipe_of(self.model(model)) or Recipe()).longest(
            self.tokenizer(model)
        )

    def score(
        self, model: str, prompts: Sequence[Tokens], words: Sequence[Sequence[int]], shelf: str, careful: bool = False
    ) -> np.ndarray:
        """Log-probabilities over the labels, [prompts, labels].

        `shelf` keeps apart prompts that cannot be the same, those of two patterns, so that no job reads them all.
        `careful` settles near ties in fp32.
        """

        def compute(missing: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
            mask = self.tokenizer(model).mask
            assert mask is not None
            return self.masked(model).score([prompts[at] for at in missing], words, mask, careful)

        keys = keys_of(prompt.content for prompt in prompts)
        return self.cache("scores", model, words, shelf, careful).fetch(keys, compute)

    def token_counts(self, model: str, texts: Sequence[str]) -> np.ndarray:
        """Each text's number of tokens, and of unknown tokens: [texts, 2]."""

        def compute(missing: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
            tokenizer = self.tokenizer(model)
            counts = [
                (len(ids), ids.count(tokenizer.unknown)) for ids in tokenizer.encode([texts[at] for at in missing])
            ]
            yield np.arange(len(missing)), np.array(counts, np.float32)

        return self.cache("tokens", model).fetch(keys_of(text.encode() for text in texts), compute).reshape(-1, 2)

    def coverage(self, model: str, texts: Sequence[str]) -> dict[str, float]:
        """How well the model's vocabulary serves these texts. A word is what stands between spaces."""
        tokens, unknown = map(float, self.token_counts(model, texts).sum(0, dtype=np.float64))
        words = sum(len(text.split()) for text in texts)
        return {"unknown_rate": unknown / max(1, tokens), "subwords_per_word": tokens / max(1, words)}

    def unknown_rate(self, model: str, texts: Sequence[str], source: str) -> float:
        """The share of tokens that the model does not know, in evenly spaced texts. Warns if it is high."""
        rate = self.coverage(model, texts[:: max(1, len(texts) // UNKNOWN_SAMPLE)])["unknown_rate"]
        if rate >= UNKNOWN_WARNING:
            log.warning(
                "%s: %.0f%% of the tokens are unknown to %s, which may not know this script. Try another model.",
                *(source, 100 * rate, model),
            )
        return rate

    @property
    def model_seconds(self) -> float:
        return self.training_seconds + sum(cache.seconds for cache in self._kept.values() if isinstance(cache, Cache))

    @property
    def counts(self) -> dict[str, int]:
        """How many vectors of each kind were computed, and how many came from the cache."""
        total = self.tally.copy()
        for cache in self._kept.values():
            if isinstance(cache, Cache) and cache.kind != "tokens":
                total.update({f"{cache.kind} {how}": count for how, count in cache.counts.items()})
        return dict(total)

    def encoder(self, name: str) -> "SentenceEncoder | LibraryEncoder":
        from parc.models.sentence import load_encoder

        return self.once(
            "encoder", name, lambda: load_encoder(self.model(name), self.hardware, lambda: self.tokenizer(name))
        )

    def masked(self, name: str) -> "MaskedLM":
        from parc.models.masked import MaskedLM

        return self.once("masked", name, lambda: MaskedLM(self.model(name), self.hardware))

    def episodic(self, name: str) -> "EpisodicMaskedLM":
        from parc.models.episodic import EpisodicMaskedLM

        return self.once("episodic", name, lambda: EpisodicMaskedLM(self.model(name), self.hardware))

    def once(self, kind: str, name: object, make: Callable[[], Any]) -> Any:
        if (kind, name) not in self._kept:
            self._kept[kind, name] = make()
        return self._kept[kind, name]

    def latest(self, kind: str, name: object, make: Callable[[], Any]) -> Any:
        """Like `once`, but the one before it is let go."""
        if (kind, name) not in self._kept:
            self._kept = {key: kept for key, kept in self._kept.items() if key[0] != kind}
            gc.collect()  # a network refers to itself, and is too large to wait for
        return self.once(kind, name, make)
