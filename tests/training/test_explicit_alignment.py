"""The objectives of explicit alignment, against their formulas."""

import math

import numpy as np
import pytest
import torch
from tiny_encoders import bitext, config, dataset, fit
from transformers import AutoModel, AutoTokenizer

from parc.errors import ParcError
from parc.models.backends.packed import PackedEncoder
from parc.models.engine import Engine
from parc.models.hub.families import trainable_family
from parc.training import loop
from parc.training.encoders.alignment import Alignment
from parc.training.encoders.alignment_losses import LOSSES
from parc.training.encoders.linked_pairs import LinkedPair, linked_dataset, usable_links


def surprise(word, partner, candidates):
    def weight(other):
        return math.exp(word @ other / np.linalg.norm(word) / np.linalg.norm(other) / 0.1)

    return -math.log(weight(partner) / sum(map(weight, candidates)))


def by_formula(objective, sources, targets):
    if objective == "l2":
        return np.mean([np.linalg.norm(s - t) ** 2 for s, t in zip(sources, targets, strict=True)])
    terms = []
    for own, other in ((sources, targets), (targets, sources)):
        for at, word in enumerate(own):
            negatives_in_own_language = np.delete(own, at, 0) if objective == "strong-contrastive" else []
            terms.append(surprise(word, other[at], [*other, *negatives_in_own_language]))
    return np.mean(terms)


def objective_of(engine, name, data):
    """With no dropout."""
    model = engine.model(name)
    return Alignment(PackedEncoder(model, trainable_family(model), engine.hardware, 0, train_words=True), data)


@torch.no_grad()
def first_subword_states(folder, texts):
    tokenizer, network = AutoTokenizer.from_pretrained(folder), AutoModel.from_pretrained(folder)
    states = []
    for text in texts:
        inputs = tokenizer(text, return_tensors="pt")
        firsts = [inputs.word_ids().index(word) for word in range(len(text.split()))]
        states.append(network(**inputs).last_hidden_state[0, firsts].numpy())
    return states


@pytest.mark.parametrize("name", LOSSES)
def test_the_loss_is_its_formula_on_the_states_of_transformers(retriever, name):
    engine = Engine(None, "fp32")
    objective = objective_of(engine, retriever, dataset(engine, retriever, name))
    batch = np.array([5, 0, 2])
    texts, english = zip(*(bitext()[row] for row in batch), strict=True)
    sources = np.concatenate(first_subword_states(retriever, english))
    targets = np.concatenate([states[::-1] for states in first_subword_states(retriever, texts)])
    if name != "l2":
        first, second = (weight.detach().numpy() for weight in objective.head.parameters())
        assert (first.shape, second.shape) == ((32, 32), (128, 32))
        sources, targets = ((states @ first.T).clip(0) @ second.T for states in (sources, targets))
    assert objective.loss(batch).item() == pytest.approx(by_formula(name, sources, targets), rel=1e-4)


def test_the_penalty_is_the_squared_distance_from_the_pretrained_weights(retriever):
    engine = Engine(None, "fp32")
    losses = []
    for penalty in (0, 3):
        objective = objective_of(engine, retriever, dataset(engine, retriever, "l2", penalty=penalty))
        for weight in objective.encoder.trained.values():
            weight += 0.01
        losses.append(objective.loss(np.arange(4)).item())
    count = sum(weight.numel() for weight in objective.encoder.parameters)
    assert losses[1] - losses[0] == pytest.approx(3 * count * 0.01**2, rel=1e-3)


def test_training_pulls_words_together_and_the_penalty_holds_it_back(retriever):
    engine = Engine(None, "fp32")
    free, held = (engine.with_checkpoint(retriever, fit(engine, retriever, "l2", penalty=one)) for one in (0, 1e4))
    data = dataset(engine, retriever, "l2")
    losses = [objective_of(engine, name, data).loss(np.arange(24)).item() for name in (free, held, retriever)]
    assert losses == sorted(losses) and losses[0] < 0.9 * losses[1]


def test_only_one_to_one_links_between_different_words_are_used(bert):
    pair = LinkedPair(["Kenya", "is", "very", "big", "."], ["kenya", "ni", "kubwa", "sana", "."], [])
    assert usable_links(pair._replace(links=[(0, 0), (1, 1), (2, 2), (3, 2), (4, 4)])) == [(1, 1)]
    assert usable_links(pair._replace(links=[(2, 3), (3, 1), (3, 2)])) == [(2, 3)]
    with pytest.raises(ParcError, match="Only 0 of 1 pairs have a one-to-one link"):
        linked_dataset([pair._replace(links=[(0, 0)])], Engine(None).tokenizer(bert), config("l2"))


def test_an_interrupted_alignment_resumes_with_its_head_and_its_penalty(retriever, tmp_path, monkeypatch):
    whole = fit(Engine(None, "fp32"), retriever, "strong-contrastive")
    losses = []
    loss = Alignment.loss

    def interrupted(self, batch):
        losses.append(batch)
        if len(losses) == 5:
            raise KeyboardInterrupt
        return loss(self, batch)

    monkeypatch.setattr(loop, "SAVE_SECONDS", 0)
    monkeypatch.setattr(Alignment, "loss", interrupted)
    with pytest.raises(KeyboardInterrupt):
        fit(Engine(tmp_path, "fp32"), retriever, "strong-contrastive")
    assert (fit(Engine(tmp_path, "fp32"), retriever, "strong-contrastive")["digest"] == whole["digest"]).all()
    assert len(losses) == 6 + 1


def test_a_word_that_the_base_cannot_spell_is_not_aligned(bert, caplog):
    pairs = [LinkedPair([word], [other], [(0, 0)]) for word, other in [("a", "b"), ("c", "ውሻ"), ("d", "e")]]
    dataset = linked_dataset(pairs, Engine(None).tokenizer(bert), config("l2"))
    assert len(dataset.sources) == 2
    assert "cannot spell 1 of 6 words" in caplog.text
