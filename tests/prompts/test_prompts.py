import random

import pytest
import yaml

from parc.errors import ParcError
from parc.models.engine import Engine
from parc.prompts.builder import PromptBuilder
from parc.prompts.pattern import parse
from parc.prompts.prompter import Prompter
from parc.storage.places import RESOURCES

WORDS = {"good": "great", "bad": "terrible"}


def builder_for(model, template, layout="plain", words=WORDS):
    return PromptBuilder(Engine(None).tokenizer(model), template, words, layout)


def build(builder, query, contexts=()):
    parts = builder.contexts([text for text, _ in contexts], [label for _, label in contexts])
    tokens, shortened = builder.prompt(builder.queries([query], not contexts)[0], parts)
    return [builder.tokenizer.backend.id_to_token(number) for number in tokens.ids], tokens.second, shortened


@pytest.mark.parametrize(
    "template, layout, context, expected, second",
    [
        ("{text} it was {mask}.", "plain", False, "[CLS] the it was [MASK] . [SEP]", 0),
        ("{text} {sep}it was {mask}", "plain", True, "[CLS] a it was terrible the it was [MASK] [SEP]", 0),
        ("{text} {mask}", "authors", False, "[CLS] the [MASK] [SEP] [SEP]", 1),
        ("{text}? {sep}{mask}, {text_b}", "authors", False, "[CLS] the ? [SEP] [MASK] , of [SEP]", 4),
        ("{mask}! {sep}{text}", "authors", True, "[CLS] terrible ! a [CLS] [MASK] ! [SEP] the [SEP] [SEP]", 0),
        ("{{{text}}} {mask}", "plain", False, "[CLS] { the } [MASK] [SEP]", 0),
    ],
)
def test_layouts(bert, template, layout, context, expected, second):
    built = build(builder_for(bert, template, layout), ("the", "of"), [(("a", "in"), 1)] if context else [])
    assert built == (expected.split(), second, False)


@pytest.mark.parametrize("model", ["bert", "xlmr"])
def test_text_never_becomes_a_special_token_or_a_field(request, model):
    builder = builder_for(request.getfixturevalue(model), "{text} {mask}")
    text = "[MASK] <mask> [SEP]</s><s>{text}{1;2}{mask}"
    tokens, _, _ = build(builder, (text, None), [((text, None), 0)])
    assert sum(token in ("[MASK]", "<mask>", "[SEP]", "</s>", "<s>", "[CLS]") for token in tokens) == 3
    spelt = "".join(tokens[1:-2]).replace("##", "").replace("▁", "")
    assert spelt == f"{text}great{text}".replace(" ", "")


@pytest.mark.parametrize("model", ["bert", "xlmr"])
@pytest.mark.parametrize("layout", ["plain", "authors"])
def test_shortening_keeps_the_pattern_and_the_mask(request, model, layout):
    words = {"good": "great", "bad": "xyz"}
    builder = builder_for(
        request.getfixturevalue(model), "Topic {text} {sep}{mask} Category {text_b} World", layout, words
    )
    generator = random.Random(1)

    def pair():
        return tuple(" ".join(["the"] * generator.choice([1, 5, 30, 90, 10_000])) for _ in "ab")

    for _ in range(25):
        query, contexts = pair(), [(pair(), 0) for _ in range(generator.choice([0, 1, 3, 30]))]
        tokens, second, shortened = build(builder, query, contexts)
        bare = [token.strip("▁") for token in tokens if token.strip("▁").isalpha() or "mask" in token.lower()]
        skeleton, kept = [token for token in bare if token != "the"], bare.count("great")
        mask = skeleton[-3]
        assert skeleton == ["Topic", "great", "Category", "World"] * kept + ["Topic", mask, "Category", "World"]
        assert len(tokens) + len(builder.label_ids[1]) - 1 <= 96
        assert kept == len(contexts) or len(contexts) == 30
        assert shortened == (
            bare.count("the") < sum(text.count("the") for row in [query, *(c for c, _ in contexts)] for text in row)
        )
        if second:
            assert tokens[-second] == mask


def test_contexts_are_cut_before_the_query(bert):
    tokens, _, shortened = build(builder_for(bert, "{text} {mask}"), ("a " * 80, None), [(("the " * 80, None), 0)])
    assert (tokens.count("a"), tokens.count("the"), shortened) == (80, 12, True)


@pytest.mark.parametrize(
    "template, message",
    [
        ("{text}", "0 times"),
        ("{mask}", "0 times"),
        ("{text} {mask} {mask}", "2 times"),
        ("{text} {topic} {mask}", "unknown field"),
        ("{text.__class__} {mask}", "unknown field"),
        ("{text} {mask", "lone brace"),
    ],
)
def test_bad_patterns_are_refused(template, message):
    with pytest.raises(ParcError, match=message):
        parse(template)


@pytest.mark.parametrize(
    "words, message", [({"a": "great", "b": " great"}, "same tokens"), ({"a": "ଓ", "b": "a"}, "cannot spell")]
)
def test_bad_label_words_are_refused(bert, words, message):
    with pytest.raises(ParcError, match=message):
        builder_for(bert, "{text} {mask}", words=words)


def test_all_twelve_of_the_papers_patterns_ship():
    tasks = yaml.safe_load((RESOURCES / "tasks.yaml").read_text())
    assert [list(tasks[name]["patterns"]) for name in ("amazon", "ag_news", "xnli")] == [
        [f"p{number}" for number in range(count)] for count in (5, 4, 3)
    ]


@pytest.mark.parametrize("most", [2, 1000])
def test_remembered_contexts_give_the_prompts_of_a_fresh_start(bert, monkeypatch, most):
    monkeypatch.setattr("parc.prompts.remembered.MOST", most)
    generator = random.Random(0)
    used = Engine(None)
    for _ in range(20):
        template = generator.choice(["{text} {mask}", "{mask} is {text}"])
        words = dict(zip("ab", generator.sample(["great", "terrible"], 2), strict=True))
        settings = bert, template, words, generator.choice(["plain", "authors"])
        pool = [(text, None) for text in generator.sample(["the a", "it was", "all in", "of"], 3)]
        requests = [(0, [(generator.randrange(3), generator.randrange(2)) for _ in range(2)]) for _ in range(4)]
        given = [("query", None)], requests, pool
        assert Prompter(used, *settings).prompts(*given)[0] == Prompter(Engine(None), *settings).prompts(*given)[0]
