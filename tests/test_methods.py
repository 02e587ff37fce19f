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
from parc.methods.counting import majority, vote
from parc.methods.neighbour_finetune import neighbour_finetune
from parc.methods.problem import Pool, Problem, in_blocks
from parc.methods.prompting import PROMPTING
from parc.models import episodic
from parc.models.engine import Engine
from parc.prompts.prompter import Prompter

QUERIES = [text for text, _ in TEST["sw"]]
NEIGHBOURS = np.array([[0, 1, 3, 2, 4], [5, 4, 6, 1, 0], [2, 6, -1, -1, -1]])


def problem_for(model, words=WORDS, pool=POOL):
    prompter = Prompter(Engine(None, "fp32"), model, PATTERN, words, "plain") if model else None
    rows = make_rows([text for text, _ in pool], label=[label for _, label in pool])
    return Problem([(text, None) for text in QUERIES], Pool(rows, list(words)), NEIGHBOURS, prompter)


def context(model, row, labeled):
    text, label = POOL[row]
    guess = oracle.probabilities(model, oracle.fill(PATTERN, text), WORDS.values()).argmax()
    return oracle.fill(PATTERN, text, WORDS[label] if labeled else list(WORDS.values())[guess])


def after(model, contexts, query):
    return oracle.probabilities(model, " ".join([*contexts, oracle.fill(PATTERN, query)]), WORDS.values())


@pytest.mark.parametrize("model", ["bert", "xlmr"])
@pytest.mark.parametrize("setting", ["labeled", "unlabeled"])
def test_bor_and_conc_match_the_oracle(request, model, setting):
    model, ks = request.getfixturevalue(model), [1, 3]
    problem = problem_for(model)
    bor, conc = (in_blocks(PROMPTING[f"{name}-{setting}"], problem, ks, prompts=6) for name in ("parc", "conc"))
    votes = PROMPTING[f"parc-{setting}"](replace(problem, bor="vote"), ks)
    for at, k in enumerate(ks):
        for query, text in enumerate(QUERIES):
            contexts = [context(model, row, setting == "labeled") for row in NEIGHBOURS[query, :k] if row >= 0]
            each = np.array([after(model, [one], text) for one in contexts])
            np.testing.assert_allclose(bor[at].probabilities[query], each.mean(0), atol=1e-4)
            np.testing.assert_allclose(votes[at].probabilities[query], np.eye(2)[each.argmax(1)].mean(0))
            np.testing.assert_allclose(conc[at].probabilities[query], after(model, contexts, text), atol=1e-4)


def test_the_order_of_labels_only_orders_the_columns(bert):
    forward, backward = (
        PROMPTING["parc-labeled"](problem_for(bert, dict(order(WORDS.items()))), [3])[0] for order in (list, reversed)
    )
    np.testing.assert_allclose(forward.probabilities, backward.probabilities[:, ::-1], atol=1e-6)


def test_random_contexts_depend_on_the_seed_and_the_query_alone(bert):
    problem, random = problem_for(bert), PROMPTING["random"]
    first, second = random(problem, [1, 4])
    np.testing.assert_allclose(random(problem, [1])[0].probabilities, first.probabilities, atol=1e-6)
    shuffled = replace(problem_for(bert, pool=POOL[::-1]), queries=problem.queries[1:])
    np.testing.assert_allclose(random(shuffled, [4])[0].probabilities, second.probabilities[1:], atol=1e-6)
    assert not np.allclose(random(replace(problem, seed=1), [4])[0].probabilities, second.probabilities)
    only_row_0 = random(replace(problem, own={0: set(range(1, len(POOL)))}), [3])[0]
    np.testing.assert_allclose(
        only_row_0.probabilities[0], after(bert, [context(bert, 0, True)], QUERIES[0]), atol=1e-4
    )


def test_vote_and_majority():
    problem, ks = problem_for(None), [1, 2, 3, 4, 5]
    for k, answer in zip(ks, vote(problem, ks), strict=True):
        labels = [[POOL[row][1] for row in rows[:k] if row >= 0] for rows in NEIGHBOURS]
        assert [list(WORDS)[at] for at in answer.choices] == [Counter(one).most_common(1)[0][0] for one in labels]
    np.testing.assert_allclose(majority(problem, [0])[0].probabilities, [[4 / 7, 3 / 7]] * 3)


@pytest.mark.parametrize(
    "kind, words", [("bert", WORDS), ("xlm-roberta", {"billing": "Money", "outage": "down"}), ("electra", WORDS)]
)
def test_neighbour_finetune_matches_a_fresh_model_for_each_query(tmp_path, monkeypatch, kind, words):
    rate = 1e-3  # enough to move a tiny model by far more than the tolerance
    monkeypatch.setattr(episodic, "RATE", rate)
    folder = tiny.save_model(tmp_path, kind)
    tokenizer, pretrained = oracle.load(folder)
    answer = neighbour_finetune(problem_for(folder, words), [5])[0]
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
        np.testing.assert_allclose(answer.probabilities[query], expected, atol=2e-4)
        assert abs(expected - oracle.probabilities(folder, prompt, words.values())).max() > 2e-3
