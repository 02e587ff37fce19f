"""A masked LM for two languages: what they share, and that each gets a standard model."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from tiny_encoders import WORDS, config, sentences

from parc.models.engine import Engine
from parc.models.hub.families import WORD_EMBEDDINGS
from parc.training.config import Architecture
from parc.training.encoders.bilingual import BilingualMaskedTokens, bilingual_networks
from parc.training.encoders.checkpoints import train_masked_lm
from parc.training.encoders.masking import Masking
from parc.training.encoders.scratch import untrained_model_for
from parc.training.encoders.sharing import checkpoints_by_language, table_rows
from parc.training.encoders.texts import text_dataset
from parc.training.export import export_model

TEXTS = [f"{text} 7 ." for text in sentences(WORDS, 32)]
ENGINE = Engine(None, "fp32", device="cpu")


@pytest.fixture(scope="module")
def base():
    with untrained_model_for(
        TEXTS, Architecture(blocks=2, width=16, heads=2), config("masked-lm", vocabulary=60)
    ) as folder:
        yield folder


def dataset(base, **settings):
    return text_dataset([TEXTS[:16], TEXTS[16:]], ENGINE.tokenizer(base), config("masked-lm", **settings), of_second=1)


def objective(base, **settings):
    data = dataset(base, **settings)
    tokenizer = ENGINE.tokenizer(base)
    networks = bilingual_networks(ENGINE.model(base), ENGINE.hardware, data.config)
    return BilingualMaskedTokens(networks, table_rows(tokenizer, data.config), Masking.of(tokenizer), data)


def reached_by(masked, language):
    """The weights, and the rows of the table of words, to which one language's loss gives a gradient."""
    parameters = [weight for network in masked.networks for weight in network.encoder.parameters]
    parts = [part for batch in masked.batches(0) for part in batch if part.language == language]
    gradients = torch.autograd.grad(masked.loss(parts), parameters, allow_unused=True)
    reached = {
        id(weight): gradient for weight, gradient in zip(parameters, gradients, strict=True) if gradient is not None
    }
    rows = reached[id(masked.networks[0].encoder.words)].any(1).nonzero().flatten().tolist()
    return set(reached), set(rows)


def weights_of(block):
    linears = [block.qkv.layer, block.mix.layer, block.up.layer, block.down.layer, block.mix_norm, block.down_norm]
    return {id(weight) for one in linears for weight in (one.weight, one.bias)}


@pytest.mark.parametrize("separate_blocks", [0, 1])
def test_separate_blocks_share_no_gradient(base, separate_blocks):
    masked = objective(base, separate_blocks=separate_blocks)
    first, _ = reached_by(masked, 0)
    second, _ = reached_by(masked, 1)
    own = [
        {one for block in network.encoder.blocks[:separate_blocks] for one in weights_of(block)}
        for network in masked.networks
    ]
    assert (first - second, second - first) == tuple(own)
    assert weights_of(masked.networks[0].encoder.blocks[1]) <= first & second


def test_separate_embeddings_share_no_gradient(base):
    masked = objective(base, separate_embeddings=True)
    size = masked.rows.shape[1]
    assert (reached_by(masked, 0)[1], reached_by(masked, 1)[1]) == (set(range(size)), set(range(size, 2 * size)))


@pytest.mark.parametrize("anchors, shared", [("all", ["7", ".", "the"]), ("punctuation", ["7", "."]), ("none", [])])
def test_only_anchors_have_one_embedding(base, anchors, shared):
    tokenizer = ENGINE.tokenizer(base)
    first, second = table_rows(tokenizer, config("masked-lm", anchors=anchors))
    ids = {token: tokenizer.backend.token_to_id(token) for token in ["7", ".", "the", "[MASK]"]}
    assert [token for token, number in ids.items() if first[number] == second[number]] == [*shared, "[MASK]"]


def test_switched_tokens_take_the_other_languages_embedding(base):
    def share_of_second_rows(switched):
        masked = objective(base, anchors="none", switched=switched, epochs=30)
        targets = np.concatenate([part.targets for batch in masked.batches(0) for part in batch if not part.language])
        return (targets >= masked.rows.shape[1]).mean()

    assert share_of_second_rows(0) == 0
    assert share_of_second_rows(0.3) == pytest.approx(0.3, abs=0.07)


def test_the_loss_is_that_of_each_languages_model_in_transformers(base, tmp_path):
    settings = {"separate_embeddings": True, "separate_blocks": 1}
    checkpoint = train_masked_lm(ENGINE, base, dataset(base, **settings))
    masked = objective(base, **settings)
    with torch.no_grad():
        first, second = (network.encoder.trained for network in masked.networks)
        for name, array in checkpoint.items():
            if name in first:
                first[name].copy_(torch.from_numpy(array))
            elif name.startswith("second."):
                second[name.removeprefix("second.")].copy_(torch.from_numpy(array))

    each_language = checkpoints_by_language(checkpoint, masked.rows)
    assert not np.allclose(*(one[WORD_EMBEDDINGS] for one in each_language))
    for part in next(masked.batches(0)):
        folder = tmp_path / str(part.language)
        export_model(ENGINE.model(base).with_changes(each_language[part.language]), folder)
        network = transformers.AutoModelForMaskedLM.from_pretrained(folder).eval()
        size = masked.rows.shape[1]
        inputs = torch.from_numpy(part.seen.ids % size).split(part.seen.lengths.tolist())
        with torch.no_grad():
            logits = torch.cat([network(ids[None]).logits[0] for ids in inputs])[part.positions]
            expected = torch.nn.functional.cross_entropy(logits, torch.from_numpy(part.targets % size))
            assert float(masked.loss([part])) == pytest.approx(float(expected), abs=1e-4)


def test_which_language_a_text_is_in_is_part_of_the_cache_key(base, tmp_path):
    engine = Engine(tmp_path, "fp32", device="cpu")
    data = dataset(base, anchors="none", epochs=1)
    for languages in (data.languages, 1 - data.languages, data.languages):
        train_masked_lm(engine, base, replace(data, languages=languages))
    assert engine.counts == {"checkpoints computed": 2, "checkpoints cached": 1}
