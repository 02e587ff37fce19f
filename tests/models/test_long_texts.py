"""A long text gives the tokens that the whole of it would, and the rest is never tokenised."""

import random
from dataclasses import replace

import numpy as np
import oracle
import pytest
import tiny

from parc.models import beginnings
from parc.models.engine import Engine
from parc.models.hub import resolve
from parc.models.tokenizer import Tokenizer
from parc.prompts.builder import PromptBuilder
from parc.prompts.prompter import Prompter

MILLION = "it was all great, " * 55_556


def awkward_texts(size):
    draw = random.Random(0)
    return [
        " ".join(draw.choices([*tiny.WORDS, "café", "<s>", "[SEP]", "x" * 150], k=size // 6)),
        "".join(draw.choices("abcdefgh,.", k=size)),
        "".join(draw.choices("我们的球队赢了比赛。", k=size)),
        "".join(draw.choices(["ทีม", "ของ", "เรา", "ชนะ", "การแข่งขัน"], k=size // 4)),
        "a" * size,
        "ha" * size + "h",
        " " * size + "the end",
        "ଓ" * size + " it was great" * 99,
        "\u200b " * (size // 4) + "great " * (size // 4) + "(unbelievabl",
        "short",
    ]


def assert_reads_the_same(tokenizer, monkeypatch, size):
    texts = awkward_texts(size)
    builder = PromptBuilder(tokenizer, "Topic{text}e). {sep}{mask} {text_b}s", {"a": "great", "b": "World"}, "authors")

    def read():
        rows = list(zip(texts, texts[::-1], strict=True))
        contexts = builder.contexts(rows, [0] * len(rows))
        prompts = [builder.prompt(query, contexts[at : at + at % 3]) for at, query in enumerate(builder.queries(rows))]
        pairs = tokenizer.framed_pairs(texts, texts[::-1], 64)
        return tokenizer.framed(texts, 64), pairs, tokenizer.too_long(texts, 64).tolist(), prompts

    found = read()
    monkeypatch.setattr(beginnings, "CHARACTERS_A_TOKEN", 10**9)
    assert found == read()


@pytest.mark.parametrize("model", ["bert", "xlmr"])
def test_the_same_tokens_are_read(request, monkeypatch, model):
    assert_reads_the_same(Engine(None).tokenizer(request.getfixturevalue(model)), monkeypatch, 45_000)


@pytest.mark.real
@pytest.mark.parametrize("name", ["mbert", "xlmr"])
def test_real_tokenizers_read_the_same_tokens(monkeypatch, name):
    assert_reads_the_same(Tokenizer(replace(resolve(name), weightless=True)), monkeypatch, 125_000)


class Counting:
    """A tokenizer's backend that notes how many characters each call was given."""

    def __init__(self, backend):
        self.backend = backend
        self.sizes = []

    def __getattr__(self, name):
        def call(texts, **options):
            self.sizes.append(sum(map(len, texts)))
            return getattr(self.backend, name)(texts, **options)

        return call if name.startswith("encode_batch") else getattr(self.backend, name)


@pytest.mark.parametrize("text", [MILLION, MILLION.replace(" ", "-")], ids=["spaces", "none"])
def test_little_of_a_million_characters_is_tokenised(bert, text):
    engine = Engine(None)
    tokenizer = engine.tokenizer(bert)
    tokenizer.backend = counting = Counting(tokenizer.backend)
    engine.embed(bert, [text])
    assert engine.too_long([bert], [text]).all()
    assert engine.lengths(bert, [text]) == [tiny.LENGTH]
    assert engine.unknown_rate(bert, [text], "rows") == 0
    tokenizer.framed_pairs([text], [text], 64)
    Prompter(engine, bert, "{text} {mask}", {"a": "great", "b": "No"}).score(
        [(text, None)], [(0, [(0, 1)])], [(text, None)]
    )
    assert sum(counting.sizes) < len(text) / 4


def test_texts_that_must_be_read_whole_are_read_a_few_at_a_time(bert, monkeypatch):
    monkeypatch.setattr(beginnings, "GROUP_CHARACTERS", 1000)
    tokenizer = Engine(None).tokenizer(bert)
    tokenizer.backend = counting = Counting(tokenizer.backend)
    assert [len(ids) for ids in tokenizer.encode(["a " * count for count in range(300)])] == list(range(300))
    assert max(counting.sizes) <= 1000


def test_the_library_is_given_little_of_a_long_text(tmp_path, monkeypatch):
    from sentence_transformers import SentenceTransformer

    folder = tiny.save_retriever(tmp_path, pooling="max")
    texts = ["no", MILLION[:100_000]]
    expected = oracle.embeddings(folder, texts)
    given = []
    encode = SentenceTransformer.encode

    def noted(network, some, **options):
        given.extend(some)
        return encode(network, some, **options)

    monkeypatch.setattr(SentenceTransformer, "encode", noted)
    np.testing.assert_allclose(Engine(None, "fp32").embed(folder, texts), expected, atol=1e-4)
    assert max(map(len, given)) < 10_000
