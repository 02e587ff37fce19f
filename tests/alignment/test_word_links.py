"""Subwords and word links against plain transformers, and projection along links."""

import random

import numpy as np
import pytest
import torch
import transformers
from tagged import random_tree

from parc.alignment.projection import project
from parc.alignment.word_links import Aligner
from parc.datasets.words.trees import Arc, arc_in, depths
from parc.models.engine import Engine
from parc.models.words import subwords_of

PAIRS = [(["the", "great", "Ali", "."], ["a", "Sports", "xyz"]), (["it"], ["was", "terrible"]), ([], ["a"])]


@pytest.mark.parametrize("name", ["bert", "xlmr"])
def test_links_are_those_of_a_direct_computation(request, name):
    model = request.getfixturevalue(name)
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    network = transformers.AutoModel.from_pretrained(model)

    def states(words):
        inputs = tokenizer(words, is_split_into_words=True, return_tensors="pt")
        return network(**inputs, output_hidden_states=True).hidden_states[1][0, 1:-1], inputs.word_ids()[1:-1]

    *found, empty = Aligner(model, 1, 0.05).links(Engine(None, "fp32"), PAIRS)
    for links, pair in zip(found, PAIRS, strict=False):
        (source, source_words), (target, target_words) = map(states, pair)
        similarities = source @ target.T
        chosen = torch.nonzero((similarities.softmax(0) > 0.05) & (similarities.softmax(1) > 0.05))
        assert set(links) == {(source_words[i], target_words[j]) for i, j in chosen.tolist()} != set()
    assert empty == {}


def test_every_word_of_a_long_sentence_is_in_a_window_with_its_context(bert):
    tokenizer = Engine(None, "fp32").tokenizer(bert)
    generator = random.Random(0)
    for count in (1, 20, 300):
        words = ["".join(generator.choices("xyz", k=generator.choice([1, 2, 5, 60]))) for _ in range(count)]
        (sentence,) = subwords_of([[*words, "\u200b", "[SEP]"]], tokenizer)
        ids = np.concatenate([window.ids for window in sentence.windows])
        assert max(len(window.ids) for window in sentence.windows) <= 96
        assert ids[sentence.starts].tolist() == [
            *(one[0] for one in tokenizer.encode(words)),
            tokenizer.unknown,
            tokenizer.encode(["["])[0][0],
        ]
        assert not np.isin(ids[sentence.positions], [*tokenizer.single.start, *tokenizer.single.end]).any()
    ends = np.cumsum([len(window.ids) for window in sentence.windows])
    gaps = abs(sentence.starts[:, None] - ends[:-1]).min(1)
    assert np.median(gaps) > 20


def links(*pairs):
    return {pair: 1 - at / 100 for at, pair in enumerate(pairs)}


def test_an_entity_runs_from_its_first_link_to_its_last_unless_that_is_too_far():
    tags = ["B-PER", "I-PER", "O", "B-LOC", "B-ORG"]
    assert project("entities", tags, links((0, 3), (1, 1), (3, 0)), 5) == ["B-LOC", "B-PER", "I-PER", "I-PER", "O"]
    assert project("entities", tags, links((0, 0), (1, 10)), 11) == ["O"] * 11


def test_a_word_takes_the_tag_of_its_strongest_link_or_none():
    assert project("pos", ["DET", "NOUN"], links((1, 0), (0, 0)), 2) == ["NOUN", "_"]


def test_a_head_that_is_not_aligned_is_passed_over():
    tags = ["PRON/2/nsubj", "VERB/0/root", "ADJ/4/amod", "NOUN/2/obj"]
    found = project("parse", tags, links((0, 0), (1, 0), (2, 1)), 3)
    assert found == ["VERB/0/root", "ADJ/1/amod", "_"]


def test_a_projected_tree_has_no_cycle_and_one_root_at_most():
    generator = random.Random(0)
    for _ in range(300):
        tags = [Arc("X", head, "dep").tag for head in random_tree(generator, 6)]
        drawn = links(*{(generator.randrange(6), generator.randrange(5)) for _ in range(7)})
        heads = [arc_in(tag).head for tag in project("parse", tags, drawn, 5)]
        assert max(depths(heads)) <= 5 and heads.count(0) <= 1
        assert project("parse", tags, links(*((at, at) for at in range(6))), 6) == tags
