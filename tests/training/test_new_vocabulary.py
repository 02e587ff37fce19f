"""New tokens for a script that the tokenizer lacks."""

import random
from pathlib import Path

import numpy as np
import pytest
import tiny
import tokenizers
from tiny_encoders import ETHIOPIC, config, sentences
from transformers import AutoModelForMaskedLM, AutoTokenizer

from parc.errors import ParcError
from parc.models.engine import Engine
from parc.training.encoders.new_tokens import learn_tokens
from parc.training.encoders.vocabulary import with_vocabulary_for

TEXTS = [f"{text} Money።" for text in sentences(ETHIOPIC)]
KNOWN = ["it was all great, café 42", "Money extra"]


@pytest.mark.parametrize(
    "kind, tokenizer_class, is_tied",
    [("bert", "BertTokenizer", True), ("xlm-roberta", "XLMRobertaTokenizer", True), ("distilbert", None, False)],
)
def test_a_new_script_gets_tokens_and_known_text_keeps_its_own(tmp_path, kind, tokenizer_class, is_tied):
    base = tiny.save_model(tmp_path, kind, tie_word_embeddings=is_tied)
    if tokenizer_class:  # as the published models have
        tiny.edit(base, "tokenizer_config.json", tokenizer_class=tokenizer_class, do_lower_case=False)
    Path(base, "vocab.txt").write_text("stale")
    engine = Engine(None, "fp32")
    old = engine.tokenizer(base)
    with with_vocabulary_for(TEXTS, engine, base, config("masked-lm", vocabulary=40)) as folder:
        new = engine.tokenizer(folder)
        assert not Path(folder, "vocab.txt").exists()
        assert new.encode(KNOWN) == old.encode(KNOWN)
        assert [len(ids) for ids in new.encode(ETHIOPIC)] == [1] * len(ETHIOPIC)
        texts = [*TEXTS, "ታም ናሰ", *KNOWN]
        assert not any(new.unknown in ids for ids in new.encode(texts))
        by_library = AutoTokenizer.from_pretrained(folder)(texts, add_special_tokens=False).input_ids
        assert by_library == [ids.tolist() for ids in new.encode(texts)]

        grown, loading = AutoModelForMaskedLM.from_pretrained(folder, output_loading_info=True)
        assert not any(loading.values())
        known = old.backend.get_vocab_size()
        assert known < grown.config.vocab_size == new.backend.get_vocab_size() <= known + 40
        inputs = AutoTokenizer.from_pretrained(base)(KNOWN[0], return_tensors="pt").input_ids
        expected = AutoModelForMaskedLM.from_pretrained(base)(inputs).logits.detach()
        np.testing.assert_allclose(grown(inputs).logits[..., :known].detach(), expected, atol=1e-5)


@pytest.mark.parametrize("make", [tiny.wordpiece, tiny.unigram])
def test_a_token_that_was_added_before_keeps_its_id(tmp_path, make):
    tokenizer = make()
    tokenizer.add_tokens(["extra"])
    base = tiny.save_model(tmp_path, "bert")
    tokenizer.save_pretrained(base)
    network = AutoModelForMaskedLM.from_pretrained(base)
    network.resize_token_embeddings(len(tokenizer) + 3, mean_resizing=False)  # with rows to spare
    network.save_pretrained(base)
    engine = Engine(None, "fp32")
    with with_vocabulary_for(TEXTS, engine, base, config("masked-lm", vocabulary=40)) as folder:
        new = engine.tokenizer(folder)
        assert new.encode(KNOWN) == engine.tokenizer(base).encode(KNOWN)
        assert sorted(new.backend.get_vocab().values()) == list(range(engine.model(folder).settings()["vocab_size"]))


@pytest.mark.parametrize("make", [tiny.wordpiece, tiny.unigram])
def test_the_same_text_gives_the_same_tokens_and_characters_come_first(make):
    generator = random.Random(0)
    letters = [chr(0x1200 + at) for at in range(8)]
    texts = ["".join(generator.choices(letters, k=5)) for _ in range(500)]
    tokenizer = make().backend_tokenizer
    first, *others = (list(learn_tokens(texts, tokenizer, 100).items()) for _ in range(4))
    assert len(first) == 100 and all(other == first for other in others)
    assert {token.removeprefix("##") for token in learn_tokens(texts, tokenizer, 8)} <= set(letters)


def test_a_tokenizer_that_lacks_nothing_or_cannot_grow(bert, caplog):
    with with_vocabulary_for(KNOWN, Engine(None), bert, config("masked-lm", vocabulary=40)) as folder:
        assert folder == bert and "`vocabulary` adds no token" in caplog.text
    with pytest.raises(ParcError, match="Only a WordPiece or Unigram tokenizer"):
        learn_tokens(TEXTS, tokenizers.Tokenizer(tokenizers.models.BPE()), 40)
