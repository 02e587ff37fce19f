"""All that can be asked of a model. Each is loaded only when the cache lacks an answer, and at most once."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from parc.models import coverage, embeddings
from parc.models.hub import resolve
from parc.models.prefixes import warn_if_prefix_is_due
from parc.models.runtime import Runtime
from parc.models.tokenizer import Tokens
from parc.storage.arrays import VectorBatches
from parc.storage.cache import keys_of
lazy from parc.models.backends.sequence import SequenceClassifier

SECOND_LANGUAGE = "second"  # the folder in a bilingual model's that holds the model of its second language
UNKNOWN_WARNING = 0.05
UNKNOWN_SAMPLE = 200  # texts

log = logging.getLogger(__name__)


class Engine(Runtime):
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
        super().__init__(cache, precision, fewest, device)
        self.prefixes = dict(prefixes or {})

    def add_trained(self, name: str, folder: str, base: str | None) -> None:
        """Know a model that a config defines by its name. Unless it has a prefix of its own, it takes its base's."""
        self._folders[name] = folder
        if base and base in self.prefixes:
            self.prefixes.setdefault(name, self.prefixes[base])

    def for_second_language(self, name: str) -> str:
        """The name of the model that reads every language but the first. It is another only for a bilingual one."""
        if name not in self._folders or not Path(self._folders[name], SECOND_LANGUAGE).is_dir():
            return name
        second = f"{name}/{SECOND_LANGUAGE}"
        if second not in self._trained:
            self._trained[second] = resolve(str(Path(self._folders[name], SECOND_LANGUAGE)))
        return second

    def embed(self, model: str, texts: Sequence[str]) -> np.ndarray:
        """Unit vectors, [texts, dimensions]."""
        if model not in self.prefixes:
            self.once("prefix warning", model, lambda: warn_if_prefix_is_due(model, self.model(model)))
        return embeddings.embed(self, model, self._prefixed(model, texts))

    def embed_with_layer(self, model: str, texts: Sequence[str], layer: int) -> np.ndarray:
        """Each embedding and one layer's mean state, side by side. One pass serves `embed` as well."""
        return embeddings.embed_with_layer(self, model, self._prefixed(model, texts), layer)

    def layer_means(self, model: str, texts: Sequence[str]) -> np.ndarray:
        """The mean state of the embeddings and of each block: [texts, layers, width]."""
        return embeddings.layer_means(self, model, texts)

    def score(
        self,
        model: str,
        prompts: Sequence[Tokens],
        words: Sequence[Sequence[int]],
        namespace: str,
        careful: bool = False,
    ) -> np.ndarray:
        """Log-probabilities over the labels, [prompts, labels].

        `namespace` keeps apart prompts that cannot be the same, those of two patterns, so that no job reads them all.
        `careful` settles near ties in fp32.
        """

        def compute(runner: Engine, missing: np.ndarray) -> VectorBatches:
            mask = self.tokenizer(model).mask
            assert mask is not None
            return runner.masked(model).score([prompts[at] for at in missing], words, mask, careful)

        keys = keys_of(prompt.content for prompt in prompts)
        return self.cache("scores", model, words, namespace, careful).fetch(keys, self.guarded(model, compute))

    def classify(self, model: str, inputs: Sequence[Tokens]) -> np.ndarray:
        """The logits of a model's own classifier, [inputs, its labels]."""

        def compute(runner: Engine, missing: np.ndarray) -> VectorBatches:
            network = runner.network("sequences", model, lambda weights: SequenceClassifier(weights, runner.hardware))
            return network([inputs[at] for at in missing])

        keys = keys_of(tokens.content for tokens in inputs)
        return self.cache("logits", model).fetch(keys, self.guarded(model, compute))

    def too_long(self, models: Sequence[str], texts: Sequence[str]) -> np.ndarray:
        """Which texts are longer, with their prefix, than one or more of these encoders read."""
        long = np.zeros(len(texts), bool)
        for model in models:
            rest = np.flatnonzero(~long).tolist()
            long[rest] = coverage.too_long(self, model, self._prefixed(model, [texts[at] for at in rest]))
        return long

    def lengths(self, model: str, texts: Sequence[str]) -> list[int]:
        """How many tokens this encoder reads of each text."""
        inputs = self.tokenizer(model).framed(texts, coverage.token_limit(self, model))
        return [len(tokens.ids) for tokens in inputs]

    def coverage(self, model: str, texts: Sequence[str]) -> dict[str, float]:
        """How well the model's vocabulary serves these texts. A word is what stands between spaces."""
        return coverage.coverage(self, model, texts)

    def unknown_rate(self, model: str, texts: Sequence[str], source: str) -> float:
        """The share of tokens that the model does not know, in evenly spaced texts. Warns if it is high."""
        stride = max(1, len(texts) // UNKNOWN_SAMPLE)
        rate = self.coverage(model, texts[::stride])["unknown_rate"]
        if rate >= UNKNOWN_WARNING:
            log.warning(
                "%s: %.0f%% of the tokens are unknown to %s, which may not know this script. Try another model.",
                source,
                100 * rate,
                model,
            )
        return rate

    def _prefixed(self, model: str, texts: Sequence[str]) -> Sequence[str]:
        if prefix := self.prefixes.get(model):
            return [prefix + text for text in texts]
        return texts
