"""Texts a second, with the model loaded and no cache."""

from benchmarks.inputs import rows
from benchmarks.timing import Work, show, timed
from parc.models.engine import Engine
from parc.models.hub import resolve

TEXTS = 256


def ours(model: str, texts: list[str]) -> Work:
    engine = Engine(None)
    engine.embed(model, texts[:8])
    return lambda: engine.embed(model, texts)


def sentence_transformers(model: str, texts: list[str]) -> Work:
    from sentence_transformers import SentenceTransformer

    network = SentenceTransformer(str(resolve(model).folder))
    network.encode(texts[:8])
    return lambda: network.encode(texts, normalize_embeddings=True)


def run() -> None:
    texts = rows("amazon", "test", ["af", "sw", "te", "ur"], TEXTS)["text"].to_list()
    for model in ("paraphrase", "labse"):
        timings = {
            "parc": timed(ours, model, texts),
            "sentence-transformers": timed(sentence_transformers, model, texts),
        }
        show(f"Embedding with {model}: {TEXTS} reviews", TEXTS, timings, "sentence-transformers")
