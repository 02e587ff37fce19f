"""Models behind the cache: each is loaded only when an answer is missing, and at most once."""

import copy
import gc
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from parc.models import NUMERICS
from parc.models.families import alterations
from parc.models.finite import Batches, finite_batches
from parc.models.hardware import detect, memory_explained
from parc.models.hub import Model, resolve
from parc.models.prefixes import warn_if_prefix_is_due
from parc.models.recipe import PoolingConfig, needs_library, recipe_of
from parc.models.tokenizer import Tokenizer, Tokens
from parc.storage.arrays import CheckpointStore
from parc.storage.cache import Cache, Compute, keys_of
from parc.storage.files import canonical, digest

if TYPE_CHECKING:
    from parc.models.library import LibraryEncoder
    from parc.models.masked import MaskedLM
    from parc.models.sentence import SentenceEncoder
    from parc.training.per_query_model import EpisodicMaskedLM

UNKNOWN_WARNING = 0.05
UNKNOWN_SAMPLE = 200  # texts
COUNTED = 10_000  # characters at the start of a text, for its coverage

log = logging.getLogger(__name__)


class Engine:
    def __init__(
        self,
        cache: Path | None,
        precision: str = "auto",
        fewest: int = 1,
        device: str = "auto",
        prefixes: Mapping[str, str] | None = None,
    ) -> None:
        """A call that computes fewer than `fewest` vectors stores none, so that single rows do not make a file each.

        `prefixes` go before every text that a retriever embeds, by the retriever's name.
        """
        self.root = cache
        self.hardware = detect(precision, device)
        self.fewest = fewest
        self.prefixes = dict(prefixes or {})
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

    def in_fp32(self) -> "Engine":
        """One that shares this engine's tokenizers and counts."""
        exact = copy.copy(self)
        exact.hardware = replace(self.hardware, precision="fp32")
        exact._kept = self._kept
        return exact

    def guarded(self, model: str, compute: Callable[["Engine", np.ndarray], Batches]) -> Compute:
        """`compute`, such that rows that are not finite are done again by an engine in fp32, or stop the run."""

        def checked(batches: Batches, missing: np.ndarray) -> Batches:
            def again(rows: np.ndarray) -> Batches:
                return compute(self.in_fp32(), missing[rows])

            with memory_explained(model):
                yield from finite_batches(batches, model, None if self.hardware.precision == "fp32" else again)

        def start(missing: np.ndarray) -> Batches:
            with memory_explained(model):  # the model loads here, before the cache starts its clock
                return checked(compute(self, missing), missing)

        return start

    def cache(self, kind: str, model: str, *scope: object, doubt_before: float = 0) -> Cache:
        scope = self._scope(model, scope)
        make = partial(Cache, self.root, kind, scope, self.fewest, doubt_before)
        return self.once("cache", canonical([kind, scope]), make)

    def shelf(self, kind: str, model: str, *scope: object, used: bool = True) -> CheckpointStore:
        return CheckpointStore(self.root / kind / digest(self._scope(model, scope)) if self.root and used else None)

    def _scope(self, model: str, more: Sequence[object]) -> tuple[object, ...]:
        altered = self.once("alterations", model, lambda: alterations(self.model(model)))
        return self.model(model).identity, self.hardware.precision, NUMERICS, *more, *altered

    def embed(self, model: str, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors, [texts, dimensions]."""
        if model not in self.prefixes:
            self.once("prefix warning", model, lambda: warn_if_prefix_is_due(model, self.model(model)))
        texts = self._prefixed(model, texts)
        return self._vectors(self._embeddings(model), model, texts, lambda runner, some: runner.encoder(model)(some))

    def embed_with_layer(self, model: str, texts: Sequence[str], layer: int) -> np.ndarray:
        """Each embedding and one layer's mean state, side by side. One pass serves `embed` as well."""

        def encode(runner: Engine, some: list[str]) -> Batches:
            return runner.encoder(model).with_layer(some, layer)  # type: ignore[union-attr]

        texts = self._prefixed(model, texts)
        keys = _keys(texts)
        both = self._vectors(self._layers(model, layer), model, texts, encode, keys)
        self._embeddings(model).offer(keys, both[:, : -self.model(model).settings()["hidden_size"]])
        return both

    def layer_means(self, model: str, texts: Sequence[str]) -> np.ndarray:
        """The mean state of the embeddings and of each block: [texts, layers, width]."""

        def encode(runner: Engine, some: list[str]) -> Batches:
            # Settings that the recipe does not follow are left aside, as the library shows no layers.
            return runner._encoder(model, self._recipe(model)).layer_means(some)

        found = self._vectors(self._layers(model, "all"), model, texts, encode)
        settings = self.model(model).settings()
        return found.reshape(len(texts), -1, settings.get("hidden_size") or settings["dim"])

    def _embeddings(self, model: str) -> Cache:
        # Vectors that were made without heeding these are not the model's, and must not be found.
        heeded: Sequence[str] = ()
        if recipe := self._recipe(model):
            heeded = recipe.unknown
        elif self.model(model).tuning:
            heeded = ["tuning"]
        return self.cache("embeddings", model, *heeded, doubt_before=self.model(model).settled)

    def _layers(self, model: str, layer: int | str) -> Cache:
        return self.cache("layers", model, layer, doubt_before=self.model(model).settled)

    def _vectors(
        self,
        cache: Cache,
        model: str,
        texts: Sequence[str],
        encode: Callable[["Engine", list[str]], Batches],
        keys: np.ndarray | None = None,
    ) -> np.ndarray:
        if keys is None:
            keys = _keys(texts)
        compute = self.guarded(model, lambda runner, missing: encode(runner, [texts[at] for at in missing]))
        self._audit(cache, keys, texts, compute)
        return cache.fetch(keys, compute)

    def _audit(self, cache: Cache, keys: np.ndarray, texts: Sequence[str], compute: Compute) -> None:
        if cache.doubted:
            # Only a long text shows a wrong limit.
            longest_first = np.argsort([-len(text) for text in texts])
            cache.audit(keys[longest_first], lambda chosen: compute(longest_first[chosen]))

    def _prefixed(self, model: str, texts: Sequence[str]) -> Sequence[str]:
        if prefix := self.prefixes.get(model):
            return [prefix + text for text in texts]
        return texts

    def too_long(self, models: Sequence[str], texts: Sequence[str]) -> np.ndarray:
        """Which texts are longer, with their prefix, than one or more of these encoders read."""
        long = np.zeros(len(texts), bool)
        for model in models:
            rest = np.flatnonzero(~long).tolist()
            long[rest] = self._too_long(model, self._prefixed(model, [texts[at] for at in rest]))
        return long

    def _too_long(self, model: str, texts: Sequence[str]) -> np.ndarray:
        if not needs_library(self._recipe(model)):
            return self.tokenizer(model).too_long(texts, self._longest(model))

        def compute(missing: np.ndarray) -> Batches:
            long = self.encoder(model).too_long([texts[at] for at in missing])  # type: ignore[union-attr]
            yield np.arange(len(missing)), long[:, None].astype(np.float32)

        # Only the library can tell, and a job that has all its vectors should not load it.
        return self.cache("tokens", model, "too long").fetch(_keys(texts), compute).ravel() > 0

    def lengths(self, model: str, texts: Sequence[str]) -> list[int]:
        """How many tokens this encoder reads of each text."""
        return [len(tokens.ids) for tokens in self.tokenizer(model).framed(texts, self._longest(model))]

    def _longest(self, model: str) -> int:
        return (self._recipe(model) or PoolingConfig()).longest(self.tokenizer(model))

    def _recipe(self, model: str) -> PoolingConfig | None:
        return self.once("recipe", model, lambda: recipe_of(self.model(model)))

    def score(
        self, model: str, prompts: Sequence[Tokens], words: Sequence[Sequence[int]], shelf: str, careful: bool = False
    ) -> np.ndarray:
        """Log-probabilities over the labels, [prompts, labels].

        `shelf` keeps apart prompts that cannot be the same, those of two patterns, so that no job reads them all.
        `careful` settles near ties in fp32.
        """

        def compute(runner: Engine, missing: np.ndarray) -> Batches:
            mask = self.tokenizer(model).mask
            assert mask is not None
            return runner.masked(model).score([prompts[at] for at in missing], words, mask, careful)

        keys = keys_of(prompt.content for prompt in prompts)
        return self.cache("scores", model, words, shelf, careful).fetch(keys, self.guarded(model, compute))

    def token_counts(self, model: str, texts: Sequence[str]) -> np.ndarray:
        """Each text's number of tokens, and of unknown tokens: [texts, 2]."""

        def compute(missing: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
            tokenizer = self.tokenizer(model)
            counts = [
                (len(ids), ids.count(tokenizer.unknown)) for ids in tokenizer.encode([texts[at] for at in missing])
            ]
            yield np.arange(len(missing)), np.array(counts, np.float32)

        return self.cache("tokens", model).fetch(_keys(texts), compute).reshape(-1, 2)

    def coverage(self, model: str, texts: Sequence[str]) -> dict[str, float]:
        """How well the model's vocabulary serves these texts. A word is what stands between spaces."""
        texts = [text[:COUNTED] for text in texts]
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
        recipe = self._recipe(name)
        return self._encoder(name, None if needs_library(recipe) else recipe)

    def _encoder(self, name: str, recipe: PoolingConfig | None) -> "SentenceEncoder | LibraryEncoder":
        from parc.models.sentence import load_encoder

        load = partial(load_encoder, self.model(name), self.hardware, lambda: self.tokenizer(name), recipe)
        return self.once("encoder", (name, self.hardware, recipe), load)

    def masked(self, name: str) -> "MaskedLM":
        from parc.models.masked import MaskedLM

        return self.once("masked", (name, self.hardware), lambda: MaskedLM(self.model(name), self.hardware))

    def episodic(self, name: str) -> "EpisodicMaskedLM":
        from parc.training.per_query_model import EpisodicMaskedLM

        return self.once("episodic", (name, self.hardware), lambda: EpisodicMaskedLM(self.model(name), self.hardware))

    def once(self, kind: str, name: object, make: Callable[[], Any]) -> Any:
        if (kind, name) not in self._kept:
            self._kept[kind, name] = make()
        return self._kept[kind, name]

    def latest(self, kind: str, name: object, make: Callable[[], Any]) -> Any:
        """Like `once`, but the one before it is let go."""
        if (kind, name) not in self._kept:
            for key in [key for key in self._kept if key[0] == kind]:
                del self._kept[key]
            gc.collect()  # a network refers to itself, and is too large to wait for
        return self.once(kind, name, make)


def _keys(texts: Sequence[str]) -> np.ndarray:
    return keys_of(text.encode() for text in texts)
