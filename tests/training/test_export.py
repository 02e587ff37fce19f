"""A trained model as a folder, against transformers and sentence-transformers."""

import shutil
from pathlib import Path

import numpy as np
import oracle
import pytest
import tiny
import torch
from tiny_training import ROWS, TASK, TEXTS, dataset, fit, oracle_scores, prompter
from transformers import AutoModel, AutoModelForMaskedLM, AutoTokenizer

from parc.errors import ParcError
from parc.models.engine import Engine
from parc.models.hub import resolve
from parc.training.checkpoints import predict_probabilities
from parc.training.export import export_model


def in_half_precision(folder):
    AutoModelForMaskedLM.from_pretrained(folder).bfloat16().save_pretrained(folder)


def with_early_names(folder):
    """As mBERT's file has them."""
    file = Path(folder, "model.safetensors")
    weights = tiny.load_file(file)
    names = {name: name.replace("Norm.weight", "Norm.gamma").replace("Norm.bias", "Norm.beta") for name in weights}
    tiny.save_file({names[name]: weight for name, weight in weights.items()}, file, {"format": "pt"})


@pytest.mark.parametrize(
    "kind, alter",
    [
        ("bert", None),
        ("xlm-roberta", None),
        ("distilbert", None),
        ("bert", in_half_precision),
        ("bert", with_early_names),
    ],
)
def test_a_masked_lm_gives_the_same_outputs_from_its_folder(tmp_path, kind, alter):
    base = tiny.save_model(tmp_path / "base", kind)
    if alter:
        alter(base)
    engine = Engine(None, "fp32")
    trained = engine.with_checkpoint(base, fit(engine, base, head="mask"))
    expected = prompter(engine, trained).direct(ROWS)[0]
    assert np.abs(expected - prompter(engine, base).direct(ROWS)[0]).max() > 0.01
    export_model(engine.model(trained), folder := tmp_path / "models" / "trained")
    shutil.rmtree(base)
    np.testing.assert_array_equal(prompter(engine, str(folder)).direct(ROWS)[0], expected)
    network, loading = AutoModelForMaskedLM.from_pretrained(folder, output_loading_info=True)
    assert not any(loading.values())
    scores = [oracle_scores(AutoTokenizer.from_pretrained(folder), network, text) for text in TEXTS]
    np.testing.assert_allclose(torch.stack(scores).exp().detach(), expected, atol=1e-4)


def test_a_fine_tuned_encoder_keeps_its_sentence_transformers_layout(tmp_path):
    base = tiny.save_retriever(tmp_path / "base", "bert", "cls", dense=True)
    engine = Engine(None, "fp32")
    checkpoint = fit(engine, base)
    trained = engine.with_checkpoint(base, checkpoint)
    export_model(engine.model(trained), folder := tmp_path / "trained")
    expected = engine.embed(trained, TEXTS)
    assert np.abs(expected - engine.embed(base, TEXTS)).max() > 0.01
    np.testing.assert_array_equal(engine.embed(str(folder), TEXTS), expected)
    np.testing.assert_allclose(oracle.embeddings(folder, TEXTS), expected, atol=1e-4)

    encoder, loading = AutoModel.from_pretrained(folder, output_loading_info=True)
    assert not any(loading.values())
    states = encoder(**AutoTokenizer.from_pretrained(folder)(TEXTS, padding=True, return_tensors="pt"))[0][:, 0]
    logits = states.detach().numpy() @ checkpoint["head.output.weight"].T + checkpoint["head.output.bias"]
    found = predict_probabilities(engine, base, TASK, checkpoint, "first", dataset(engine, base).inputs)
    np.testing.assert_allclose(TASK.probabilities(logits), found, atol=1e-4)


def test_a_folder_is_replaced_whole_or_not_at_all(tmp_path, bert, monkeypatch):
    engine = Engine(None, "fp32")
    first, second = (engine.model(engine.with_checkpoint(bert, fit(engine, bert, seed=seed))) for seed in (0, 1))
    export_model(first, folder := tmp_path / "trained")
    before = resolve(str(folder)).identity

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr("parc.training.export.save_file", full_disk)
        export_model(second, folder)
    assert resolve(str(folder)).identity == before
    export_model(second, folder)
    assert resolve(str(folder)).identity != before
    export_model(first, folder)
    assert resolve(str(folder)).identity == before
    assert list(tmp_path.iterdir()) == [folder]


@pytest.mark.parametrize(
    "name, message",
    [
        ("base", "would change the pretrained"),
        ("base/trained", "would change the pretrained"),
        ("notes", "is not a saved model"),
        ("notes/mine.txt", "is not a saved model"),
    ],
)
def test_nothing_else_is_overwritten(tmp_path, name, message):
    model = resolve(tiny.save_model(tmp_path / "base"))
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes/mine.txt").write_text("mine")
    with pytest.raises(ParcError, match=message):
        export_model(model, tmp_path / name)
    assert (tmp_path / "notes/mine.txt").read_text() == "mine"
