"""NaN and infinity are done again in fp32, or stop the run. They are never an answer, and never cached."""

import numpy as np
import pytest
import tiny
import torch
import transformers
from project import spelt

from parc import Classifier
from parc.errors import ParcError
from parc.models.backends.seq2seq import Seq2Seq
from parc.models.engine import Engine
from parc.models.hardware import detect
from parc.models.hub import resolve
from parc.storage.cache import Cache, keys_of

TEXTS, LABELS = spelt(0, 2, 10)
METHODS = ["probe", "vote", "direct", "neighbour-finetune", "finetune"]


def saved(folder, factor, kind="bert"):
    tiny.scale(tiny.save_model(folder, kind), "layer.1.intermediate.dense.weight", factor)
    return str(folder)


def probabilities(method, model, precision, cache):
    options = {"model": model} if method in ("direct", "neighbour-finetune", "finetune") else {}
    if method in ("probe", "vote", "neighbour-finetune"):
        options["retriever"] = model
    if method == "finetune":
        options["freeze"] = 1
    return Classifier(method, precision=precision, cache=cache, **options).fit(TEXTS, LABELS).predict_proba(TEXTS[:4])


@pytest.mark.parametrize("method", METHODS)
def test_what_overflows_in_fp16_is_done_again_in_fp32(tmp_path, caplog, method):
    model = saved(tmp_path / "model", 1e6)
    half = probabilities(method, model, "fp16", tmp_path / "cache")
    assert "overflows in half precision" in caplog.text
    np.testing.assert_allclose(half, probabilities(method, model, "fp32", False), atol=1e-4)


def test_only_the_rows_that_overflow_are_done_again_and_then_cached(tmp_path):
    folder = tiny.save_retriever(tmp_path / "model")
    weights = tiny.load_file(f"{folder}/model.safetensors")
    # The last position's state is all in one dimension, where it is larger than any other can be.
    weights["embeddings.position_embeddings.weight"][40, 0] = 1e4
    weights["embeddings.LayerNorm.weight"][0] = 1.3e4
    for name in ("query", "key", "value"):
        weights[f"encoder.layer.0.attention.self.{name}.weight"][:, 0] = 0
    tiny.save_file(weights, f"{folder}/model.safetensors")
    texts = ["no", "a " * 50, "it was", "the " * 50]
    half = Engine(tmp_path, "fp16").embed(folder, texts)
    errors = np.abs(half - Engine(None, "fp32").embed(folder, texts)).max(1)
    assert (errors < 1e-6).tolist() == [False, True, False, True]
    np.testing.assert_array_equal((again := Engine(tmp_path, "fp16")).embed(folder, texts), half)
    assert again.counts["embeddings computed"] == 0


@pytest.mark.parametrize("precision", ["fp32", "bf16"])
@pytest.mark.parametrize("method", METHODS)
def test_damaged_weights_stop_the_run_and_leave_nothing(tmp_path, method, precision):
    model = saved(tmp_path / "model", np.nan)
    with pytest.raises(ParcError, match="NaN or infinity"):
        probabilities(method, model, precision, tmp_path / "cache")
    assert {path.parts[-3] for path in tmp_path.glob("cache/*/*/*")} <= {"tokens", "states"}


def test_a_cache_that_holds_nan_does_not_serve_it(tmp_path, retriever):
    right = Engine(None, "fp32").embed(retriever, TEXTS)
    stored = right.copy()
    stored[3] = np.nan
    stored[5, 0] = np.inf
    scope = [resolve(retriever).identity, "fp32", 1]
    Cache(tmp_path, "embeddings", scope).offer(keys_of(text.encode() for text in TEXTS), stored)
    for computed in (2, 0):
        engine = Engine(tmp_path, "fp32")
        for _ in range(2):
            np.testing.assert_allclose(engine.embed(retriever, TEXTS), right, atol=1e-5)
        assert engine.counts["embeddings computed"] == computed


def test_no_other_architecture_is_trained_in_fp16(tmp_path):
    model = tiny.save_model(tmp_path, "electra", embedding_size=16)
    options = {"model": model, "retriever": model, "k": len(TEXTS), "cache": False}
    half, exact = (
        Classifier("neighbour-finetune", precision=precision, **options).fit(TEXTS, LABELS).predict_proba(TEXTS[:1])
        for precision in ("fp16", "fp32")
    )
    np.testing.assert_allclose(half, exact, atol=1e-6)


def test_a_translator_that_overflows_goes_on_in_fp32_or_stops(tmp_path, caplog):
    tokenizer = tiny.unigram()
    config = transformers.T5Config(
        vocab_size=len(tokenizer), d_model=16, d_kv=4, d_ff=16, num_layers=1, num_heads=2, decoder_start_token_id=1
    )
    torch.manual_seed(0)
    transformers.T5ForConditionalGeneration(config).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)

    def translated(precision):
        return Seq2Seq(resolve(str(tmp_path)), detect(precision))(["it was"], 10)

    tiny.scale(tmp_path, "wi.weight", 1e7)
    assert translated("fp16") == translated("fp32")
    assert "overflows in half precision" in caplog.text
    tiny.scale(tmp_path, "wi.weight", np.nan)
    with pytest.raises(ParcError, match="NaN or infinity"):
        translated("fp16")
