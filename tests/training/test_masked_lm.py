"""Continued masked-LM training, against transformers."""

from pathlib import Path

import numpy as np
import pytest
import tiny
import torch
from tiny_encoders import ETHIOPIC, WORDS, config, dataset, fit, sentences
from transformers import AutoModelForMaskedLM

from parc.errors import ParcError
from parc.models.backends.masked import PackedMaskedLM
from parc.models.engine import Engine
from parc.models.hub.families import WORD_EMBEDDINGS, short_name, trainable_family
from parc.training.checkpoints import METADATA
from parc.training.encoders.bases import check_base
from parc.training.encoders.masked_lm import MaskedTokens
from parc.training.encoders.masking import Masking
from parc.training.encoders.texts import passages_of, text_dataset
from parc.training.export import export_model


def objective_of(engine, name, data):
    """With no dropout."""
    model = engine.model(name)
    network = PackedMaskedLM(model, trainable_family(model), engine.hardware, train_from=0, train_words=True)
    return MaskedTokens(network, Masking.of(engine.tokenizer(name)), data)


def library_loss(network, batch):
    """Each text goes in by itself."""
    ids = torch.from_numpy(batch.seen.ids).split(batch.seen.lengths.tolist())
    logits = torch.cat([network(input_ids=one[None]).logits[0] for one in ids])
    return -logits.log_softmax(1)[batch.positions, batch.targets].mean()


@pytest.mark.parametrize("kind", ["bert", "xlm-roberta", "distilbert"])
def test_the_loss_and_every_gradient_are_those_of_transformers(tmp_path, kind):
    base = tiny.save_model(tmp_path, kind)
    engine = Engine(None, "fp32")
    objective = objective_of(engine, base, dataset(engine, base, "masked-lm"))
    batch = next(objective.batches(1))
    library = AutoModelForMaskedLM.from_pretrained(base).eval()
    loss, expected = objective.loss(batch), library_loss(library, batch)
    assert loss.item() == pytest.approx(expected.item(), abs=1e-4)
    loss.backward()
    expected.backward()
    encoder = objective.network.encoder
    for parameter in encoder.parameters:
        parameter.data.copy_(parameter.grad)  # so that `trained` has the gradients by name
    gradients = {short_name(name): weight.grad for name, weight in library.named_parameters(remove_duplicate=False)}
    assert len(encoder.trained) == len(list(library.parameters()))
    for name, gradient in encoder.trained.items():
        np.testing.assert_allclose(gradient, gradients[name], atol=1e-4, err_msg=name)


def test_15_percent_of_the_tokens_are_predicted_and_80_percent_of_those_masked(bert):
    tokenizer = Engine(None).tokenizer(bert)
    ids = np.tile([*tokenizer.single.start, 7, 8, tokenizer.unknown, 9, 10, *tokenizer.single.end], 10_000)
    seen, positions = Masking.of(tokenizer)(ids, np.random.default_rng(0))
    assert len(set(positions)) == 0.15 * 40_000 and set(ids[positions]) == {7, 8, 9, 10}
    assert (np.delete(seen, positions) == np.delete(ids, positions)).all()
    shares = (seen[positions] == tokenizer.mask).mean(), (seen[positions] == ids[positions]).mean()
    assert shares == pytest.approx((0.8, 0.1), abs=0.015)
    assert tokenizer.special & set(seen[positions]) == {tokenizer.mask}


def with_copies(folder):
    """As some published files have the tied weights twice."""
    file = Path(folder, "model.safetensors")
    weights = tiny.load_file(file)
    weights["cls.predictions.decoder.weight"] = weights[f"bert.{WORD_EMBEDDINGS}"].copy()
    weights["cls.predictions.decoder.bias"] = weights["cls.predictions.bias"].copy()
    tiny.save_file(weights, file, {"format": "pt"})


@pytest.mark.parametrize("is_tied, alter", [(True, None), (True, with_copies), (False, None)])
def test_training_lowers_the_loss_and_transformers_loads_the_result(tmp_path, is_tied, alter):
    base = tiny.save_model(tmp_path / "base", tie_word_embeddings=is_tied)
    if alter:
        alter(base)
    engine = Engine(None, "fp32")
    trained = engine.with_checkpoint(base, fit(engine, base, "masked-lm", epochs=4))
    export_model(engine.model(trained), tmp_path / "trained")
    data = dataset(engine, base, "masked-lm")
    batch = next(objective_of(engine, base, data).batches(0))
    loss = objective_of(engine, trained, data).loss(batch).item()
    assert loss < objective_of(engine, base, data).loss(batch).item() - 1
    library, loading = AutoModelForMaskedLM.from_pretrained(tmp_path / "trained", output_loading_info=True)
    assert not any(loading.values())
    assert library_loss(library, batch).item() == pytest.approx(loss, abs=1e-4)


def test_freezing_leaves_the_embeddings_and_the_lower_blocks(bert):
    changed = fit(Engine(None, "fp32"), bert, "masked-lm", freeze=1).keys() - METADATA
    assert changed and all(name.startswith(("encoder.layer.1.", "cls.predictions.transform.")) for name in changed)


def test_a_long_text_is_cut_into_passages_and_nothing_is_lost(bert):
    tokenizer = Engine(None).tokenizer(bert)
    spaced, unspaced = " ".join(sentences(WORDS.values())), "abc" * 20
    passages = list(passages_of([spaced], tokenizer, 32))
    assert " ".join(passages) == spaced
    assert all(15 < len(ids) <= 30 for ids in tokenizer.encode(passages[:-1]))
    assert list(passages_of([unspaced, "it"], tokenizer, 32)) == ["abc" * 10, "abc" * 10, "it"]


def test_held_out_passages_are_not_trained_on(bert):
    data = text_dataset(
        [[f"text {number}" for number in range(100)]], Engine(None).tokenizer(bert), config("masked-lm")
    )
    assert (len(data.inputs), len(data.held_out)) == (95, 5)
    assert not any(tokens in data.inputs for tokens in data.held_out)


@pytest.mark.parametrize("sampling", [0, 0.7, 1])
def test_a_source_is_drawn_by_its_size_to_a_power(bert, monkeypatch, sampling):
    monkeypatch.setattr("parc.training.encoders.texts.MOST_HELD_OUT", 0)
    tokenizer = Engine(None).tokenizer(bert)
    sources = [[f"{word} {number}" for number in range(size)] for word, size in (("Yes", 1000), ("No", 100))]
    data = text_dataset(sources, tokenizer, config("masked-lm", sampling=sampling))
    drawn = [data.inputs[row].ids for rows in data.epochs[0] for row in rows]
    large, small = (sum(ids[1] == tokenizer.backend.token_to_id(word) for ids in drawn) for word in ("Yes", "No"))
    assert small / large == pytest.approx(0.1**sampling, abs=0.001)
    assert len({ids.tobytes() for ids in drawn}) == 1100


def test_what_cannot_be_trained_is_refused(bert, retriever, caplog):
    engine = Engine(None)
    with pytest.raises(ParcError, match="knows no token of the text. Give it a new `vocabulary`"):
        text_dataset([ETHIOPIC], engine.tokenizer(bert), config("masked-lm"))
    assert "100% of the text's tokens are unknown" in caplog.text
    with pytest.raises(ParcError, match="has no masked-LM head to train"):
        check_base(engine.model(retriever), config("masked-lm"))
    with pytest.raises(ParcError, match="has 2 blocks, so none would be trained"):
        check_base(engine.model(bert), config("l2", freeze=2))
