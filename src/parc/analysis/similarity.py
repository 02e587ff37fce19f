"""How alike two languages are, by lang2vec's five feature sets."""

from collections.abc import Iterator, Sequence
from importlib.metadata import distribution

import numpy as np
import polars as pl

from parc.datasets import languages
from parc.errors import ParcError

# The package's code no longer imports, and is slow; its data files are all that is needed.
FEATURES = {
    "feature_predictions.npz": {"syntax": "S_", "phonology": "P_", "inventory": "INV_"},
    "family_features.npz": {"family": ""},
    "geocoord_features.npz": {"geography": ""},
}


def similarities(pairs: Sequence[Sequence[str]]) -> pl.DataFrame:
    """For each feature set the cosine, scaled from 0 to 100 over these pairs; `sim` is their mean.

    A language paired with itself gets 100, and has no part in the scale.
    """
    known = {name: language for pair in pairs for name in pair if (language := languages.find(name))}
    different = np.array([known[source] != known[target] for source, target in pairs])
    scaled = {}
    for feature, vectors in _unit_vectors({name: language.iso3 for name, language in known.items()}):
        cosines = np.array([vectors[source] @ vectors[target] for source, target in pairs])
        if different.any() and (spread := np.ptp(cosines[different])) > 1e-9:
            cosines = (cosines - cosines[different].min()) / spread
        scaled[feature] = 100 * np.where(different, cosines, 1)
    sources = [source for source, _ in pairs]
    targets = [target for _, target in pairs]
    columns = {
        "source": sources,
        "target": targets,
        "sim": np.mean(list(scaled.values()), 0),
        **scaled,
        "source_wikisize": pl.Series([known[name].wikisize for name in sources], dtype=pl.Int64),
        "target_wikisize": pl.Series([known[name].wikisize for name in targets], dtype=pl.Int64),
    }
    return pl.DataFrame(columns)


def _unit_vectors(codes: dict[str, str]) -> Iterator[tuple[str, dict[str, np.ndarray]]]:
    for file, prefixes in FEATURES.items():
        with np.load(str(distribution("lang2vec").locate_file(f"lang2vec/data/{file}"))) as stored:
            listed = stored["langs"].tolist()
            features = stored["feats"]
            data = stored["data"][:, :, -1]
        if absent := [name for name, code in codes.items() if code not in listed]:
            raise ParcError(f"lang2vec has no features for {absent[0]!r}. Leave it out of the grid with `similarity`.")
        rows = data[[listed.index(code) for code in codes.values()]].astype(np.float64)
        for feature, prefix in prefixes.items():
            vectors = rows[:, np.char.startswith(features, prefix)]
            lengths = np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-12)
            yield feature, dict(zip(codes, vectors / lengths, strict=True))
