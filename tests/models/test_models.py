import random
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import oracle
import pytest
import tiny
import torch

from parc.errors import ParcError
from parc.models.backends import attention
from parc.models.backends.batches import in_batches
from parc.models.engine import Engine
from parc.models.hardware import Hardware
from parc.models.hub import resolve
from parc.prompts.prompter import Prompter

TEXTS = ["the bill is wrong", "no", "a line of text that is longer, by far", "no signal", "it was café"]
QUERIES = [(text, None) for text in TEXTS]
PATTERN = "{text} All in all, it was {mask}."
WORDS = {"single": ["great", "terrible", "World"], "equal": ["ab", "cd"], "mixed": ["great", "bad", "No", "ok"]}


def direct(folder, words, precision="fp32", queries=QUERIES):
    return Prompter(Engine(None, precision), folder, PATTERN, {word: word for word in words}, "plain").direct(queries)[
        0
    ]


@pytest.mark.parametrize("words", WORDS)
@pytest.mark.parametrize(
    "kind, options",
    [
        ("bert", {}),
        ("bert", {"tie_word_embeddings": False}),
        ("bert", {"hidden_act": "relu"}),
        ("xlm-roberta", {}),
        ("distilbert", {}),
        ("electra", {"embedding_size": 16}),
    ],
)
def test_probabilities_match_transformers(tmp_path, kind, options, words):
    folder = tiny.save_model(tmp_path, kind, **options)
    expected = [oracle.probabilities(folder, oracle.fill(PATTERN, text), WORDS[words]) for text in TEXTS]
    np.testing.assert_allclose(direct(folder, WORDS[words]), expected, atol=1e-4)


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_half_precision_is_close(bert, precision):
    exact, half = direct(bert, WORDS["mixed"]), direct(bert, WORDS["mixed"], precision)
    assert 0 < np.abs(exact - half).max() < 0.05


def test_near_ties_in_half_precision_are_settled_in_fp32(bert):
    queries = [(f"{number} it was", None) for number in range(400)]
    exact, half = (direct(bert, ["of", "in", "is", "a"], precision, queries) for precision in ("fp32", "bf16"))
    gaps, settled = np.diff(np.sort(np.log(exact))[:, -2:])[:, 0], np.abs(exact - half).max(1) < 1e-5
    assert (gaps < 0.03).any() and settled[gaps < 0.03].all() and not settled[gaps > 0.2].all()
    assert (exact.argmax(1) == half.argmax(1)).all()


@pytest.mark.parametrize(
    "kind, pooling, dense",
    [
        ("bert", "cls", True),
        ("xlm-roberta", "mean", False),
        ("distilbert", "mean", True),
        ("electra", "mean", False),
        ("bert", "max", False),
    ],
)
def test_embeddings_match_sentence_transformers(tmp_path, kind, pooling, dense):
    folder, texts = tiny.save_retriever(tmp_path, kind, pooling, dense), [*TEXTS, "long text " * 200]
    np.testing.assert_allclose(Engine(None, "fp32").embed(folder, texts), oracle.embeddings(folder, texts), atol=1e-4)


def test_pooling_is_the_mean_of_the_masked_lms_last_layer(bert):
    tokenizer, model = oracle.load(bert)
    means = torch.cat([model.bert(**tokenizer(text, return_tensors="pt"))[0].mean(1) for text in TEXTS])
    expected = torch.nn.functional.normalize(means).detach()
    np.testing.assert_allclose(Engine(None, "fp32").embed(bert, TEXTS), expected, atol=1e-4)


REAL_TEXTS = ["Timu yetu ilishinda mechi.", "کمرہ بہت گندا تھا۔", "The shares fell by 4%  today!"]


@pytest.mark.real
@pytest.mark.parametrize("name", ["mbert", "xlmr"])
def test_real_masked_lms_match_transformers(name):
    words, folder = ["Right", "Wrong", "Politics"], resolve(name).folder
    expected = [oracle.probabilities(folder, oracle.fill(PATTERN, text), words) for text in REAL_TEXTS]
    oracle.load.cache_clear()
    np.testing.assert_allclose(direct(name, words, queries=[(text, None) for text in REAL_TEXTS]), expected, atol=1e-4)


@pytest.mark.real
@pytest.mark.parametrize("name", ["paraphrase", "labse", "distiluse", "minilm"])
def test_real_retrievers_match_sentence_transformers(name):
    texts = [*REAL_TEXTS, "habari za leo " * 100]
    expected = oracle.embeddings(resolve(name).folder, texts)
    np.testing.assert_allclose(Engine(None, "fp32").embed(name, texts), expected, atol=1e-4)


def test_batch_size_and_order_change_nothing(bert, monkeypatch):
    generator = random.Random(0)
    queries = [("".join(generator.choices("abc de", k=generator.randint(1, 40))) + "x", None) for _ in range(60)]
    whole = direct(bert, WORDS["mixed"], queries=queries)
    monkeypatch.setattr(Hardware, "batch_tokens", 50)
    np.testing.assert_allclose(direct(bert, WORDS["mixed"], queries=queries[::-1])[::-1], whole, atol=1e-5)


def test_batches_side_by_side_and_the_path_of_other_processors_change_nothing(bert, monkeypatch):
    queries = [(f"text {number} " * (1 + number % 7), None) for number in range(300)]
    expected = direct(bert, WORDS["mixed"], queries=queries)
    monkeypatch.setattr("platform.machine", lambda: "arm64")
    torch.set_num_threads(2)
    try:
        np.testing.assert_allclose(direct(bert, WORDS["mixed"], queries=queries), expected, atol=1e-5)
        assert ThreadPoolExecutor().submit(torch.get_num_threads).result() == 2
    finally:
        torch.set_num_threads(1)


def test_running_out_of_memory_shrinks_the_batch():
    lengths = list(range(1, 41))

    def run(chosen):
        if sum(lengths[at] for at in chosen) > 90:
            raise torch.OutOfMemoryError
        return torch.tensor(chosen)[:, None]

    done = list(in_batches(lengths, run, 1000))
    assert sorted(at for positions, _ in done for at in positions) == list(range(40))
    assert all((positions == values[:, 0]).all() for positions, values in done)


def test_the_variable_length_kernel_is_given_the_right_boundaries(monkeypatch):
    def kernel(q, k, v, query_starts, key_starts, longest_query, longest_key):
        assert (query_starts.dtype, longest_query, longest_key) == (torch.int32, 2, 5)
        sizes = query_starts.diff().tolist(), key_starts.diff().tolist()
        parts = zip(q.split(sizes[0]), k.split(sizes[1]), v.split(sizes[1]), strict=True)
        weights = ((torch.einsum("qhd,khd->hqk", a, b).div(8**0.5).softmax(-1), c) for a, b, c in parts)
        return torch.cat([torch.einsum("hqk,khd->qhd", weight, c) for weight, c in weights])

    lengths = np.array([1, 2, 2]), np.array([5, 3, 3])
    q, k, v = torch.randn(5, 2, 8), torch.randn(11, 2, 8), torch.randn(11, 2, 8)
    shaped = attention.variable_length(*lengths, torch.device("meta"))(
        *(x.to("meta", torch.bfloat16) for x in (q, k, v))
    )
    assert shaped.shape == q.shape  # torch's own kernel accepts the call
    monkeypatch.setattr(attention, "varlen_attn", kernel)
    packed = attention.variable_length(*lengths, torch.device("cpu"))(q, k, v)
    torch.testing.assert_close(packed, attention.by_equal_length(*lengths)(q, k, v))


def test_two_processes_claim_different_gpus(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    code = "from parc.models.hardware import claim_gpu; print(claim_gpu(2), flush=True); input()"
    jobs = [subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) for _ in "ab"]
    claimed = {int(job.stdout.readline()) for job in jobs}
    for job in jobs:
        job.communicate(b"\n")
    assert claimed == {0, 1}


@pytest.mark.parametrize("kind", ["bert", "electra"])
def test_a_model_with_no_head_is_refused(tmp_path, kind):
    with pytest.raises(ParcError, match="no masked-LM head"):
        direct(tiny.save_model(tmp_path, kind, auto="AutoModel"), WORDS["single"])


def test_pickled_and_damaged_weights_are_refused(tmp_path):
    weights = Path(tiny.save_model(tmp_path), "model.safetensors")
    weights.write_bytes(weights.read_bytes()[:5000])
    with pytest.raises(ParcError, match="is damaged"):
        direct(str(tmp_path), WORDS["single"])
    weights.rename(tmp_path / "pytorch_model.bin")
    with pytest.raises(ParcError, match="loads no pickles"):
        Engine(None).embed(str(tmp_path), TEXTS)


def test_a_models_own_code_never_runs(tmp_path):
    folder = Path(tiny.save_model(tmp_path))
    (folder / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    auto = '"auto_map": {"AutoConfig": "custom.Config", "AutoModel": "custom.Model"}, "model_type": "custom"'
    (folder / "config.json").write_text((folder / "config.json").read_text().replace('"model_type": "bert"', auto))
    with pytest.raises(ParcError, match="Cannot load"):
        Engine(None).embed(str(folder), TEXTS)
    (folder / "modules.json").write_text('[{"idx": 0, "name": "0", "path": "", "type": "custom.Module"}]')
    with pytest.raises(ParcError, match="needs code of its own"):
        Engine(None).embed(str(folder), TEXTS)
    assert not (tmp_path / "ran").exists()


def test_an_edited_model_folder_is_not_served_from_the_cache(tmp_path):
    folder = tiny.save_retriever(tmp_path / "model", seed=1)
    before = Engine(tmp_path, "fp32").embed(folder, TEXTS)
    tiny.save_retriever(tmp_path / "model", seed=2)
    after = Engine(tmp_path, "fp32").embed(folder, TEXTS)
    np.testing.assert_allclose(after, oracle.embeddings(folder, TEXTS), atol=1e-4)
    assert not np.allclose(before, after, atol=0.01)


def test_an_unknown_script_gets_a_warning_with_the_rate(bert, caplog):
    assert Engine(None).unknown_rate(bert, ["ଓଡ଼ିଆ ଭାଷା ଲିପି the"], "or.csv") == 0.75
    assert "or.csv: 75% of the tokens are unknown" in caplog.text
