"""Decoding against brute force, and scores against seqeval and the official UD scorer."""

import random
from itertools import product

import numpy as np
import polars as pl
import pytest
import torch
from seqeval import metrics as seqeval
from tagged import is_tree, random_tree, write_conllu
from udtools import udeval

from parc.analysis.f1 import f1_interval, mean_f1
from parc.datasets.words.files import read_sentences
from parc.datasets.words.trees import UNIVERSAL_TAGS
from parc.formats.file import TableFile
from parc.tasks.base import Scores
from parc.tasks.kinds import task_of
from parc.tasks.words.spanning_tree import best_heads

ENTITIES = task_of("entities", ["LOC", "PER"])
RELATIONS = ["nmod", "nsubj", "obj", "punct", "root"]


def scored(task, labels, predictions):
    rows = pl.DataFrame({"label": labels, "prediction": predictions, "all": True})
    counts = task.counts(rows, ["all"])
    return task.metrics(counts, ["all"]).row(0, named=True), task.by_label(counts, ["all"])


def test_the_tree_is_the_best_of_all_with_one_root():
    generator = np.random.default_rng(0)
    for length in range(1, 6):
        trees = np.array([heads for heads in product(range(length + 1), repeat=length) if is_tree(heads)])
        for _ in range(60):
            arcs = generator.normal(size=(length, length + 1)).round(generator.choice([0, 5]))  # some with ties
            heads = best_heads(arcs)
            assert is_tree(heads)
            assert arcs[range(length), heads].sum() == pytest.approx(arcs[range(length), trees].sum(1).max())
    assert is_tree(best_heads(generator.normal(size=(300, 301))))


def test_entities_are_the_likeliest_valid_tags():
    generator = np.random.default_rng(0)
    lengths = generator.integers(1, 5, 40)
    probabilities = generator.dirichlet(np.ones(5), lengths.sum())
    found = ENTITIES.decode(Scores(probabilities, lengths=lengths))
    for words, prediction in zip(np.split(probabilities, lengths.cumsum()[:-1]), found["prediction"], strict=True):
        paths = [[ENTITIES.outputs[at] for at in path] for path in product(range(5), repeat=len(words))]
        valid = [
            tags
            for tags in paths
            if all(b[0] != "I" or a[2:] == b[2:] for a, b in zip(["O", *tags], tags, strict=False))
        ]
        best = max(valid, key=lambda tags: np.prod(words[range(len(words)), list(map(ENTITIES.outputs.index, tags))]))
        assert prediction.split() == best


@pytest.mark.parametrize("odds, expected", [(2, "B-PER B-PER O"), (4, "B-PER I-PER O")])
def test_pieces_are_joined_where_the_odds_outweigh_the_model(odds, expected):
    chances = [{"B-PER": 1}, {"B-PER": 0.75, "I-PER": 0.25}, {"O": 0.6, "I-PER": 0.4}]
    probabilities = np.array([[word.get(tag, 0) for tag in ENTITIES.outputs] for word in chances])
    scores = ENTITIES.joining_pieces(Scores(probabilities, lengths=np.array([3])), odds)
    found = ENTITIES.decode(scores).row(0, named=True)
    assert found["prediction"] == expected
    assert found["confidences"] == pytest.approx(
        [word[tag] for word, tag in zip(chances, expected.split(), strict=True)]
    )


def test_entities_are_scored_as_by_seqeval():
    generator = random.Random(0)
    gold = [generator.choices(ENTITIES.outputs, k=generator.randint(1, 9)) for _ in range(200)]
    guessed = [
        [generator.choice(ENTITIES.outputs) if generator.random() < 0.2 else tag for tag in tags] for tags in gold
    ]
    found, by_label = scored(ENTITIES, list(map(" ".join, gold)), list(map(" ".join, guessed)))
    for name in ("f1", "precision", "recall"):
        assert found[name] == pytest.approx(getattr(seqeval, f"{name}_score")(gold, guessed))
    assert by_label.sort("label")["f1"].to_list() == pytest.approx(
        seqeval.f1_score(gold, guessed, average=None).tolist()
    )


def test_trees_and_parts_of_speech_are_scored_as_by_the_official_scorer(tmp_path):
    generator = random.Random(0)
    sentences = [["w"] * generator.randint(1, 5) for _ in range(100)]

    def treebank(name):
        trees = [random_tree(generator, len(words)) for words in sentences]
        relations = ["nmod", "nmod:poss", "punct"]
        tags = {
            "pos": [generator.choices(UNIVERSAL_TAGS[:3], k=len(words)) for words in sentences],
            "parse": [[(head, generator.choice(relations) if head else "root") for head in tree] for tree in trees],
        }
        return write_conllu(tmp_path / name, sentences, tags)

    paths = treebank("gold.conllu"), treebank("system.conllu")
    official = udeval.evaluate(*(udeval.load_conllu_file(str(path)) for path in paths))
    for kind, classes, names in (
        ("parse", RELATIONS, {"uas": "UAS", "las": "LAS"}),
        ("pos", UNIVERSAL_TAGS, {"accuracy": "UPOS"}),
    ):
        found, _ = scored(task_of(kind, classes), *(read_sentences(TableFile(path), kind)["label"] for path in paths))
        assert {name: found[name] for name in names} == pytest.approx(
            {name: official[names[name]].f1 for name in names}
        )


def test_a_word_of_unknown_tag_is_not_scored():
    assert scored(ENTITIES, ["B-PER _ O"], ["B-PER B-LOC O"])[0]["f1"] == 1
    assert scored(task_of("pos", ["A", "B"]), ["A _ B"], ["A A A"])[0]["accuracy"] == 0.5


def test_intervals_resample_sentences():
    """Ten words that are right or wrong together are worth one."""
    task = task_of("pos", ["A", "B"])
    predictions = [" ".join(tag * 10) for tag in "AB" * 50]
    rows = pl.DataFrame({"label": predictions[0], "prediction": predictions, "language": "sw", "seed": 0})
    rows = rows.with_columns(observation=pl.int_range(100).cast(pl.String), id=pl.int_range(100).cast(pl.String))
    found = mean_f1(task, rows, ["language"]).row(0, named=True)
    assert (found["micro_f1_low"], found["micro_f1_high"]) == pytest.approx((0.4, 0.6), abs=0.02)
    assert f1_interval({(20, 20): 50, (0, 20): 50}) == pytest.approx((0.4, 0.6), abs=0.02)


def test_the_parsers_head_is_biaffine_and_treats_each_sentence_alone():
    torch.manual_seed(0)
    head = task_of("parse", RELATIONS).head(16)
    torch.nn.init.normal_(head.upos.weight)
    lengths = np.array([3, 1, 5])
    states = torch.randn(9, 16)
    targets = torch.tensor([[word, word % (length + 1), word] for length in lengths for word in range(length)])
    expected = 0
    for x, wanted in zip(states.split(lengths.tolist()), targets.split(lengths.tolist()), strict=True):
        dependent = torch.nn.functional.gelu(head.as_dependent(x))
        candidate = torch.nn.functional.gelu(head.as_head(torch.cat([head.root, x])))
        arcs = (dependent[:, :256] @ head.arc.weight.T + head.arc.bias) @ candidate[:, :256].T / 16
        arcs = arcs.masked_fill(torch.eye(len(x) + 1, dtype=bool)[1:], -1e4)
        form = torch.cat([head.relation.weight, head.relation.bias[:, None]], 1).view(5, 65, 65)
        one = torch.ones(len(x), 1)
        both = torch.cat([candidate[wanted[:, 1], 256:], one], 1), torch.cat([dependent[:, 256:], one], 1)
        relations = torch.einsum("wh,rhd,wd->wr", both[0], form, both[1])
        for logits, column in zip((relations, arcs, head.upos(x)), wanted.T, strict=True):
            expected += torch.nn.functional.cross_entropy(logits, column, reduction="sum")
    torch.testing.assert_close(head.loss(states, lengths, targets), expected)
    with torch.no_grad():
        alone = [head.answers(x, np.array([len(x)])) for x in states.split(lengths.tolist())]
        torch.testing.assert_close(head.answers(states, lengths), torch.cat(alone))
