"""The methods that prompt or count, against plain transformers and plain Python."""

import copy
from collections import Counter
from dataclasses import replace

import numpy as np
import oracle
import pytest
import tiny
import torch
from project import PATTERN, POOL, TEST, WORDS

from parc.datasets.rows import make_rows
from parc.methods import core
from parc.methods.base import Queries, State
from parc.methods.registry import method_named
from parc.models.engine import Engine
from parc.retrieval.search import Neighbours
from parc.tasks.classification import Classification
from parc.training import per_query

QUERIES = [text for text, _ in TEST["sw"]]
NEIGHBOURS = np.array([[0, 1, 3, 2, 4], [5, 4, 6, 1, 0], [2, 6, -1, -1, -1]])
RANKED = Queries(make_rows(QUERIES), Neighbours(NEIGHBOURS, np.zeros(NEIGHBOURS.shape, np.float32)))


def predict(name, ks, model="unused", words=WORDS, pool=POOL, queries=RANKED, **settings):
    """A table for each k."""
    method = method_named(name)
    settings |= {"model": model, "pattern": PATTERN, "verbalizer": words}
    sweep = [method.Params.checked(settings | {"k": k}) for k in ks]
    state = State(make_rows([text for text, _ in pool], label=[label for _, label in pool]))
    return core.predict(method, Classification(list(words)), state, queries, sweep, Engine(None, "fp32"))


def probabilities(*arguments, **settings):
    """[ks, queries, labels]"""
    return np.array([table.select("^p_.*$").to_numpy() for table in predict(*arguments, **settings)])


def context(model, row, labeled):
    text, label = POOL[row]
    guess = oracle.probabilities(model, oracle.fill(PATTERN, text), WORDS.values()).argmax()
    return oracle.fill(PATTERN, text, WORDS[label] if labeled else list(WORDS.values())[guess])


def after(model, contexts, query):
    return oracle.probabilities(model, " ".join([*contexts, oracle.fill(PATTERN, query)]), WORDS.values())


@pytest.mark.parametrize("model", ["bert", "xlmr"])
@pytest.mark.parametrize("setting", ["labeled", "unlabeled"])
def test_bor_and_conc_match_the_oracle(request, monkeypatch, model, setting):
    monkeypatch.setattr(core, "BLOCK_PROMPTS", 6)  # two blocks
    model = request.getfixturevalue(model)
    ks = [1, 3]
    bor = probabilities(f"parc-{setting}", ks, model)
    votes = probabilities(f"parc-{setting}", ks, model, bor="vote")
    conc = probabilities(f"conc-{setting}", ks, model)
    for at, k in enumerate(ks):
        for query, text in enumerate(QUERIES):
            contexts = [context(model, row, setting == "labeled") for row in NEIGHBOURS[query, :k] if row >= 0]
            each = np.array([after(model, [one], text) for one in contexts])
            np.testing.assert_allclose(bor[at, query], each.mean(0), atol=1e-4)
            np.testing.assert_allclose(votes[at, query], np.eye(2)[each.argmax(1)].mean(0), atol=1e-6)
            np.testing.assert_allclose(conc[at, query], after(model, contexts, text), atol=1e-4)


def test_the_order_of_labels_only_orders_the_columns(bert):
    forward = probabilities("parc-labeled", [3], bert)
    backward = probabilities("parc-labeled", [3], bert, dict(reversed(WORDS.items())))
    np.testing.assert_allclose(forward, backward[..., ::-1], atol=1e-6)


def test_random_contexts_depend_on_the_seed_and_the_query_alone(bert):
    first, second = probabilities("random", [1, 4], bert)
    np.testing.assert_allclose(probabilities("random", [1], bert)[0], first, atol=1e-6)
    (shuffled,) = probabilities("random", [4], bert, pool=POOL[::-1], queries=RANKED.between(1, 3))
    np.testing.assert_allclose(shuffled, second[1:], atol=1e-6)
    assert not np.allclose(probabilities("random", [4], bert, seed=1)[0], second)
    (only_row_0,) = probabilities("random", [3], bert, queries=replace(RANKED, leaked={0: set(range(1, len(POOL)))}))
    np.testing.assert_allclose(only_row_0[0], after(bert, [context(bert, 0, True)], QUERIES[0]), atol=1e-4)


def test_vote_and_majority():
    ks = [1, 2, 3, 4, 5]
    for k, table in zip(ks, predict("vote", ks), strict=True):
        labels = [[POOL[row][1] for row in rows[:k] if row >= 0] for rows in NEIGHBOURS]
        assert table["prediction"].to_list() == [Counter(one).most_common(1)[0][0] for one in labels]
    np.testing.assert_allclose(probabilities("majority", [1])[0], [[4 / 7, 3 / 7]] * 3, atol=1e-6)


@pytest.mark.parametrize(
    "kind, words", [("bert", WORDS), ("xlm-roberta", {"billing": "Money", "outage": "down"}), ("electra", WORDS)]
)
def test_neighbour_finetune_matches_a_fresh_model_for_each_query(tmp_path, monkeypatch, kind, words):
    rate = 1e-3  # enough to move a tiny model by far more than the tolerance
    monkeypatch.setattr(per_query, "RATE", rate)
    folder = tiny.save_model(tmp_path, kind)
    tokenizer, pretrained = oracle.load(folder)
    (found,) = probabilities("neighbour-finetune", [5], folder, words)
    for query, text in enumerate(QUERIES):
        model, rows = copy.deepcopy(pretrained), [POOL[row] for row in NEIGHBOURS[query] if row >= 0]
        optimizer = torch.optim.AdamW(model.parameters(), rate)
        for batch in filter(None, (rows[:4], rows[4:])):
            scores = [
                oracle.word_scores(tokenizer, model, oracle.fill(PATTERN, one), words.values()) for one, _ in batch
            ]
            targets = torch.tensor([list(words).index(label) for _, label in batch])
            torch.nn.functional.nll_loss(torch.stack(scores), targets).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
        prompt = oracle.fill(PATTERN, text)
        expected = oracle.word_scores(tokenizer, model, prompt, words.values()).exp().detach().numpy()
        np.testing.assert_allclose(found[query], expected, atol=2e-4)
        assert abs(expected - oracle.probabilities(folder, prompt, words.values())).max() > 2e-3
