"""The vectors that `auto` works on: LaBSE and the paraphrase encoder joined, or any one encoder alone.

The paraphrase encoder is the better one in the languages that it knows, and fails in the rest. A shipped linear map
predicts its vector from LaBSE's, and how well the two agree says, row by row, how far to trust it.
"""

from collections.abc import Mapping, Sequence
from typing import Annotated, NamedTuple

import numpy as np
import polars as pl
from safetensors.numpy import load_file

from parc.methods.retrieving import EncoderParams
from parc.models.engine import Engine
from parc.params import InGrid
from parc.retrieval.search import unit
from parc.storage.arrays import Arrays
from parc.storage.places import STATISTICS

LAYER = 8  # LaBSE's block whose mean state goes beside its embedding
NO_TRUST = 0.3  # agreement between the encoders
FULL_TRUST = 0.65
JOINED = ("labse", "paraphrase")


class SpaceParams(EncoderParams):
    retriever: Annotated[str | None, InGrid("retrievers", meaning_default=JOINED)] = None
    """By default LaBSE and the paraphrase encoder together."""


class Points(NamedTuple):
    features: np.ndarray  # [n, D]: LaBSE's columns, then the paraphrase encoder's
    trust: np.ndarray  # [n, 1], from 0 to 1: in the paraphrase encoder's columns
    meaning: np.ndarray  # [n, d] of unit length, comparable with a description's embedding

    def rows(self, chosen: np.ndarray | slice) -> Points:
        return Points(self.features[chosen], self.trust[chosen], self.meaning[chosen])

    def followed_by(self, more: Points) -> Points:
        return Points(*map(np.concatenate, zip(self, more, strict=True)))


def encoders_of(encoder: str | None) -> tuple[str, ...]:
    return (encoder,) if encoder else JOINED


def shortened_apart(engine: Engine, encoder: str | None, pairs: pl.DataFrame) -> np.ndarray:
    """For pairs whose two texts are embedded one by one."""
    first = engine.too_long(encoders_of(encoder), pairs["text"].to_list())
    return first | engine.too_long(encoders_of(encoder), pairs["text_b"].to_list())


def statistics_for(encoder: str | None) -> Arrays:
    """Those that ship with PARC are of the two encoders together."""
    if encoder:
        return {}
    return {name: values.astype(np.float32) for name, values in load_file(STATISTICS).items()}


def both_encoders(engine: Engine, texts: Sequence[str]) -> np.ndarray:
    return np.hstack([engine.embed_with_layer("labse", texts, LAYER), engine.embed("paraphrase", texts)])


def joined_points(vectors: np.ndarray, statistics: Mapping[str, np.ndarray]) -> Points:
    features = vectors * statistics["scale"] - statistics["mean"]
    labse, actual = np.hsplit(features, [len(statistics["map_in"])])
    predicted = labse @ statistics["map_in"] @ statistics["map_out"]
    agreement = np.vecdot(unit(predicted @ statistics["whitening"]), unit(actual @ statistics["whitening"]))
    trust = ((agreement[:, None] - NO_TRUST) / (FULL_TRUST - NO_TRUST)).clip(0, 1)
    return Points(features, trust, unit(trust / 2 * unit(actual) + (1 - trust / 2) * unit(predicted)))


def points(engine: Engine, texts: Sequence[str], encoder: str | None, statistics: Mapping[str, np.ndarray]) -> Points:
    if encoder is None:
        return joined_points(both_encoders(engine, texts), statistics)
    vectors = engine.embed(encoder, texts)
    return Points(vectors, np.ones((len(texts), 1), np.float32), vectors)


def translation_noise(statistics: Mapping[str, np.ndarray]) -> np.ndarray:
    """The second moment [D, D] of how a sentence's features move when it is translated."""
    return statistics["noise"] @ statistics["noise"].T + np.diag(statistics["noise_rest"])
