"""Bilingual models, the linear map and interpolation, through the grid."""

import numpy as np
import polars as pl
import pytest
import torch
import transformers
from project import write_csv
from safetensors.numpy import load_file
from scipy.linalg import orthogonal_procrustes
from tagged import corpus, write_conllu
from tiny_encoders import WORDS, bitext, word_pairs

from parc import Classifier
from parc.alignment.layer_maps import layer_rotations
from parc.analysis.encoders import translated_words
from parc.errors import ParcError
from parc.models.engine import Engine
from parc.training.encoders.linked_pairs import LinkedPair

SENTENCES, TAGS = corpus(60)
TEST, GOLD = corpus(12, seed=1)
TEST = [[*words[:-1], "!"] for words in TEST]  # and so none is in the pool
QUICK = {"epochs": 2, "batch": 8, "rate": 3e-3}


@pytest.fixture
def project(project, bert):
    write_conllu(project.folder / "en.conllu", SENTENCES, TAGS)
    write_conllu(project.folder / "sw.conllu", [[word[::-1] for word in words] for words in SENTENCES], TAGS)
    write_conllu(project.folder / "test.conllu", TEST, GOLD)
    pools = {"en": "en.conllu", "sw": "sw.conllu"}
    project.config["tasks"]["pos"] = {"kind": "pos", "pool": pools, "test": {"en": "test.conllu", "sw": "test.conllu"}}
    project.grid.clear()
    project.grid |= {"tasks": "pos", "methods": "finetune", "models": bert, "freeze": 1, **QUICK}
    return project


@pytest.fixture
def bilingual(project):
    halves = [{"task": "pos", "languages": "en", "half": half} for half in (1, 2)]
    model = {"base": {"blocks": 2, "width": 16, "heads": 2}, "objective": "masked-lm", "vocabulary": 60, **QUICK}
    model |= {"text": halves[0], "second_text": halves[1], "anchors": "none", "separate_blocks": 1}
    project.config["models"] = {"copy": model}
    project.grid |= {"models": "copy", "languages": ["en", "en-copy"], "encoders": True}
    return model


def confidences(project, **cell):
    return np.concatenate(project.predictions().filter(**cell)["confidences"].to_list())


@pytest.mark.parametrize("is_shared", [False, True])
def test_the_second_language_is_read_by_its_own_model(project, bilingual, is_shared):
    if is_shared:
        bilingual |= {"anchors": "all", "separate_blocks": 0}
    project.build("report.html")
    assert np.allclose(confidences(project, language="en"), confidences(project, language="en-copy")) == is_shared
    measures = project.table("encoders.tsv").filter(language="en-copy", layer=2)
    assert (measures.filter(measure="word_retrieval")["value"].item() == 1) == is_shared
    assert (measures.filter(measure="cka")["value"].item() > 0.9999) == is_shared
    transformers.AutoModelForMaskedLM.from_pretrained(project.folder / "results/trained/copy/second")


@pytest.mark.parametrize(
    "in_grid, in_model, message",
    [
        ({"freeze": 0}, {}, "Raise `freeze` to 1"),
        ({"methods": "vote"}, {}, "only finetune on an English pool"),
        ({"sources": "sw"}, {}, "only finetune on an English pool"),
        ({"models": "results/trained/copy"}, {}, "Name it as copy"),
        ({}, {"separate_blocks": 2}, "share no block"),
        ({}, {"second_text": []}, "is for two languages"),
        ({}, {"base": "mbert"}, "is for a model from scratch"),
        ({}, {"anchors": "all", "switched": 0.1}, "needs one table"),
    ],
)
def test_what_would_mix_the_two_languages_weights_is_refused(project, bilingual, in_grid, in_model, message):
    project.grid |= in_grid
    bilingual |= in_model
    with pytest.raises(ParcError, match=message):
        project.build()


def test_a_bilingual_model_is_no_base(project, bilingual):
    project.config["models"]["more"] = {"base": "copy", "objective": "masked-lm", "text": "pool.csv"}
    with pytest.raises(ParcError, match="copy has one for each"):
        project.build()


def test_words_are_paired_by_the_sentences_that_hold_them():
    assert dict(translated_words(*zip(*bitext(), strict=True))) == {theirs: ours for ours, theirs in WORDS.items()}
    assert translated_words(["one"], ["moja"]) == []


def test_one_fit_serves_the_whole_line_and_its_ends_are_the_two_models(project):
    project.grid |= {"methods": ["finetune", "finetune-interpolated"], "silver": "sw", "mix": [0, 0.5, 1]}
    run = project.build("report.html")
    assert (run.jobs["fit"], run.computed("checkpoints")) == (2, 2)
    np.testing.assert_allclose(confidences(project, mix=0), confidences(project, method="finetune"), atol=1e-6)
    assert project.path("figures/pos-interpolation.svg").exists()

    (fit,) = project.folder.glob("results/fits/mine/pos/finetune-interpolated/*.safetensors")
    arrays = load_file(fit)
    name = "encoder.layer.1.output.dense.weight"
    assert not np.allclose(arrays[name], arrays[f"bilingual/{name}"])
    distances = [abs(confidences(project, mix=mix) - confidences(project, mix=0)).mean() for mix in (0.5, 1)]
    assert 0 < distances[0] < distances[1]


def test_each_layers_rotation_is_scipys_for_the_linked_words(bert, monkeypatch):
    monkeypatch.setattr("parc.alignment.layer_maps.SHRINKAGE", 0)
    monkeypatch.setattr("parc.alignment.layer_maps.BLOCK_PAIRS", 7)
    pairs = [LinkedPair(english.split(), text.split(), [(0, 3), (3, 0)]) for text, english in bitext()]
    rotations = layer_rotations(Engine(None, "fp32"), bert, pairs)

    tokenizer = transformers.AutoTokenizer.from_pretrained(bert)
    network = transformers.AutoModel.from_pretrained(bert).eval()

    def states(words, places):
        inputs = tokenizer(words, is_split_into_words=True, return_tensors="pt")
        with torch.no_grad():
            layers = torch.cat(network(**inputs, output_hidden_states=True).hidden_states)
        return torch.nn.functional.normalize(layers[:, [inputs.word_ids().index(at) for at in places]], dim=2).numpy()

    sources = np.concatenate([states(pair.source, [0, 3]) for pair in pairs], 1)
    targets = np.concatenate([states(pair.target, [3, 0]) for pair in pairs], 1)
    for rotation, target, source in zip(rotations, targets, sources, strict=True):
        best = orthogonal_procrustes(target, source)[0]
        assert np.linalg.norm(target @ rotation - source) == pytest.approx(
            np.linalg.norm(target @ best - source), rel=1e-3
        )
        np.testing.assert_allclose(rotation.T @ rotation, np.eye(len(rotation)), atol=1e-4)


def test_the_linear_map_moves_only_the_target_language(project):
    write_csv(project.folder / "pairs.csv", word_pairs(), ["text", "text_b"])
    project.config["tasks"]["pos"]["bitext"] = {"sw": "pairs.csv"}
    project.grid |= {"methods": ["feature-based", "feature-based-mapped"], "examples": 8}
    assert project.build().computed("checkpoints") == 1
    for language in ("en", "sw"):
        plain, mapped = (confidences(project, method=name, language=language) for name in project.grid["methods"])
        assert np.allclose(plain, mapped) == (language == "en")
    assert project.table().select(pl.col("accuracy").count()).item() == 4


def test_the_linear_map_needs_a_bitext(bert):
    with pytest.raises(ParcError, match="takes `bitext`"):
        Classifier("feature-based-mapped", model=bert).fit(["a", "b"], ["x", "y"])
