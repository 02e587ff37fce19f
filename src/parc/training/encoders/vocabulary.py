"""A masked LM with new tokens, whose embeddings are still to be learnt."""

import json
import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from parc.models.engine import Engine
from parc.models.hub import Model
from parc.models.hub.copies import VOCABULARIES
from parc.models.hub.families import WORD_EMBEDDINGS, tied_weights, trainable_family
from parc.storage.arrays import Arrays
from parc.storage.files import read_json, write_text
from parc.training.config import EncoderConfig
from parc.training.encoders.new_tokens import learn_tokens, with_tokens
from parc.training.export import CONFIG, export_model
lazy from parc.models.backends.packed import Weights

log = logging.getLogger(__name__)


@contextmanager
def with_vocabulary_for(texts: Sequence[str], engine: Engine, base: str, config: EncoderConfig) -> Iterator[str]:
    """Yield a temporary model folder. Its files are the same each time, so the cache knows it again."""
    tokenizer = engine.tokenizer(base).backend
    tokens = learn_tokens(texts, tokenizer, config.vocabulary)
    if not tokens:
        log.warning("%s knows every character of the text, so `vocabulary` adds no token.", base)
        yield base
        return
    log.info("Adding %d tokens to the vocabulary of %s.", len(tokens), base)
    model = engine.model(base)
    grown = _grown_weights(model, tokenizer.get_vocab_size(), len(tokens), config.seed)
    with TemporaryDirectory() as name:
        folder = Path(name, "model")
        export_model(replace(model, changes={**model.changes, **grown}), folder)
        for stale in [path for pattern in VOCABULARIES for path in folder.glob(pattern)]:
            stale.unlink()
        write_text(folder / "tokenizer.json", json.dumps(with_tokens(tokenizer, tokens), ensure_ascii=False))
        settings = read_json(folder / CONFIG) | {"vocab_size": len(grown[WORD_EMBEDDINGS])}
        write_text(folder / CONFIG, json.dumps(settings, indent=2) + "\n")
        yield str(folder)


def _grown_weights(model: Model, known: int, added: int, seed: int) -> Arrays:
    """Each weight that has a row for each token. A new row is drawn around the known ones' mean, with their spread."""
    weights = Weights(model)
    head = trainable_family(model).head
    random = np.random.default_rng(seed)
    copies = {copy for copy, original in tied_weights(model).items() if original in weights}
    grown = {}
    for name in (WORD_EMBEDDINGS, f"{head.decoder}.weight", f"{head.decoder}.bias", head.bias):
        if name in weights and name not in copies:
            old = weights[name][:known].float().numpy()
            new = random.normal(old.mean(0), old.std(0), (added, *old.shape[1:]))
            grown[name] = np.concatenate([old, new.astype(np.float32)])
    return grown
