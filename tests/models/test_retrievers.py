"""Any retriever embeds as sentence-transformers does, and no cache serves what it would not give."""

import json
import subprocess
import sys

import numpy as np
import oracle
import pytest
import tiny
from project import POOL, write_csv

from parc.errors import ParcError
from parc.models.engine import Engine
from parc.models.hub import ALIASES, resolve
from parc.models.hub.pooling import read_pooling
from parc.prompts.prompter import Prompter
from parc.storage.arrays import as_array, write_arrays
from parc.storage.cache import Cache, keys_of

TEXTS = ["The Bill is wrong", "no", "it was great, " * 30 + "all in all"]
PIPELINE = "config_sentence_transformers.json"
TRANSFORMER = "sentence_bert_config.json"


def assert_as_library(folder, engine=None, texts=TEXTS):
    found = (engine or Engine(None, "fp32")).embed(folder, texts)
    np.testing.assert_allclose(found, oracle.embeddings(folder, texts), atol=1e-4)


def store_as_first_release(root, name, vectors):
    scope = [resolve(name).identity, "fp32", 1]
    Cache(root, "embeddings", scope).offer(keys_of(text.encode() for text in TEXTS), vectors)


@pytest.mark.parametrize(
    "file, settings",
    [
        ("2_Dense/config.json", {"use_residual": True}),
        ("2_Dense/config.json", {"module_input_name": "token_embeddings"}),
        (PIPELINE, {"truncate_dim": 8}),
        (TRANSFORMER, {"processing_kwargs": {"text": {"max_length": 8}}}),
        (TRANSFORMER, {"tokenizer_args": {"model_max_length": 8}}),
        (TRANSFORMER, {"config_args": {"num_hidden_layers": 1}}),
        ("tokenizer_config.json", {"truncation_side": "left"}),
        ("tokenizer_config.json", {"tokenizer_class": "BertTokenizer", "do_lower_case": True}),
        ("config.json", {"is_causal": True}),
        ("config.json", {"a_setting_of_the_future": 1}),
    ],
)
def test_a_setting_that_the_fast_path_does_not_know_goes_to_the_library(tmp_path, file, settings):
    folder = tiny.save_retriever(tmp_path / "model", dense=True)
    shapes = {"linear.weight": (32, 32), "linear.bias": (32,)}
    square = {name: np.random.default_rng(0).normal(0, 0.2, shape).astype(np.float32) for name, shape in shapes.items()}
    tiny.save_file(square, tmp_path / "model/2_Dense/model.safetensors")
    tiny.edit(folder, "2_Dense/config.json", out_features=32)
    unheeded = Engine(None, "fp32").embed(folder, TEXTS)
    tiny.edit(folder, file, **settings)
    store_as_first_release(tmp_path, folder, unheeded)
    assert_as_library(folder, engine := Engine(tmp_path, "fp32"))
    assert engine.counts["embeddings computed"] == len(TEXTS)
    np.testing.assert_allclose(Engine(None, "bf16").embed(folder, TEXTS), engine.embed(folder, TEXTS), atol=0.05)


def test_settings_under_an_early_file_name_are_heeded(tmp_path):
    folder = tiny.save_retriever(tmp_path)
    (tmp_path / TRANSFORMER).rename(tmp_path / "sentence_distilbert_config.json")
    assert_as_library(folder)


def test_a_model_with_no_transformer_runs_in_the_library_and_cuts_nothing(tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import StaticEmbedding

    SentenceTransformer(modules=[StaticEmbedding(tiny.wordpiece(), embedding_dim=8)]).save(str(tmp_path))
    assert_as_library(str(tmp_path))
    assert not Engine(None).too_long([str(tmp_path)], TEXTS).any()


@pytest.mark.parametrize(
    "kind, pooling", [("bert", "cls"), ("distilbert", "mean"), ("electra", "mean"), ("bert", "max")]
)
def test_the_first_releases_cache_is_still_hit(tmp_path, kind, pooling):
    folder = tiny.save_retriever(tmp_path / "model", kind, pooling, dense=True)
    store_as_first_release(tmp_path, folder, stored := np.eye(3, dtype=np.float32))
    np.testing.assert_array_equal(Engine(tmp_path, "fp32").embed(folder, TEXTS), stored)


def test_what_the_library_saves_today_takes_the_fast_path(tmp_path):
    from sentence_transformers import SentenceTransformer
    from sentence_transformers.sentence_transformer.modules import Normalize

    network = SentenceTransformer(tiny.save_retriever(tmp_path / "old", dense=True))
    network.append(Normalize()).save(folder := str(tmp_path / "new"), create_model_card=False)
    assert read_pooling(resolve(folder)).unknown == ()
    assert_as_library(folder)


@pytest.mark.real
@pytest.mark.parametrize("name", sorted(ALIASES.keys() - {"mdeberta"}))
def test_the_shipped_models_take_the_fast_path(name):
    assert read_pooling(resolve(name)).unknown == ()


def test_an_unknown_setting_does_not_stop_the_study_of_layers(tmp_path):
    before = Engine(None, "fp32").layer_means(folder := tiny.save_model(tmp_path), TEXTS)
    tiny.edit(folder, "config.json", a_note="ours")
    np.testing.assert_array_equal(Engine(None, "fp32").layer_means(folder, TEXTS), before)


def test_a_masked_lm_with_an_altered_architecture_is_left_to_transformers(tmp_path):
    folder = tiny.save_model(tmp_path, is_causal=True)
    prompter = Prompter(Engine(None, "fp32"), folder, "{mask} {text}", {"a": "great", "b": "terrible"})
    expected = oracle.probabilities(folder, "{mask} it was", ["great", "terrible"])
    np.testing.assert_allclose(prompter.direct([("it was", None)])[0][0], expected, atol=1e-4)


def test_a_checkpoints_weights_reach_the_library(tmp_path):
    base, tuned = (tiny.save_retriever(tmp_path / name, pooling="max") for name in ("base", "tuned"))
    name = "encoder.layer.1.output.dense.weight"
    tiny.scale(tuned, name, -1)
    arrays = {
        name: tiny.load_file(f"{tuned}/model.safetensors")[name],
        "digest": as_array("0" * 16),
        "base": as_array(json.dumps([base, resolve(base).identity])),
    }
    write_arrays(arrays, checkpoint := tmp_path / "ours.safetensors")
    store_as_first_release(tmp_path, str(checkpoint), oracle.embeddings(base, TEXTS))
    found = Engine(tmp_path, "fp32").embed(str(checkpoint), TEXTS)
    np.testing.assert_allclose(found, oracle.embeddings(tuned, TEXTS), atol=1e-4)


def test_a_missing_weight_is_not_made_up(tmp_path):
    folder = tiny.save_retriever(tmp_path, "electra")
    tiny.edit(folder, "config.json", num_hidden_layers=3)
    with pytest.raises(ParcError, match="lacks the weight"):
        Engine(None).embed(folder, TEXTS)


@pytest.mark.parametrize("pooling", ["mean", "max"])
def test_a_prefix_goes_before_each_text_of_its_retriever_alone(tmp_path, retriever, pooling):
    folder = tiny.save_retriever(tmp_path / "model", pooling=pooling, seed=2)
    assert_as_library(folder, Engine(tmp_path, "fp32"))
    engine = Engine(tmp_path, "fp32", prefixes={folder: "query: "})
    expected = oracle.embeddings(folder, [f"query: {text}" for text in TEXTS])
    np.testing.assert_allclose(engine.embed(folder, TEXTS), expected, atol=1e-4)
    assert_as_library(retriever, engine)
    assert engine.too_long([folder], ["a " * 56, "a " * 57]).tolist() == [False, True]


@pytest.mark.parametrize(
    "name, prefix, warnings",
    [("multilingual-e5-base", None, 1), ("e5-small", "query: ", 0), ("e5-small", "", 0), ("base5-e50", None, 0)],
)
def test_an_e5_with_no_prefix_gets_one_warning(tmp_path, caplog, name, prefix, warnings):
    folder = tiny.save_retriever(tmp_path / name)
    engine = Engine(None, prefixes=None if prefix is None else {folder: prefix})
    for text in TEXTS:
        engine.embed(folder, [text])
    assert caplog.text.count('--prefix "query: "') == warnings


@pytest.mark.parametrize(
    "file, settings, words",
    [
        (TRANSFORMER, {"max_seq_length": 20}, 18),
        (TRANSFORMER, {"max_seq_length": 20, "do_lower_case": True}, 18),
        (TRANSFORMER, {"processing_kwargs": {"text": {"max_length": 10}}}, 8),
        (PIPELINE, {"prompts": {"own": "it is "}, "default_prompt_name": "own"}, 60),
    ],
)
def test_a_text_is_too_long_if_any_model_cuts_it(tmp_path, retriever, file, settings, words):
    tiny.edit(shorter := tiny.save_retriever(tmp_path), file, **settings)
    texts = ["a " * count for count in (words, words + 1, 62, 63, 100_000)]
    engine = Engine(None)
    assert engine.too_long([retriever], texts).tolist() == [False, False, False, True, True]
    for models in ([retriever, shorter], [shorter, retriever]):
        assert engine.too_long(models, texts).tolist() == [False, True, True, True, True]
        assert engine.too_long(models, []).tolist() == []


def test_a_text_can_have_more_tokens_than_characters(tmp_path):
    folder = tiny.save_retriever(tmp_path)
    letters = tiny.pre_tokenizers.ByteLevel.alphabet()
    backend = tiny.Tokenizer(tiny.models.BPE({letter: at for at, letter in enumerate(letters)}, []))
    backend.pre_tokenizer = tiny.pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.save(f"{folder}/tokenizer.json")
    assert Engine(None).too_long([folder], ["ሰ" * 21, "ሰ" * 22]).tolist() == [False, True]


@pytest.mark.parametrize("pooling", ["mean", "max"])
def test_a_job_that_has_all_its_answers_imports_no_torch(tmp_path, pooling):
    folder = tiny.save_retriever(tmp_path / "model", pooling=pooling)
    work = f"engine.embed({folder!r}, {TEXTS}); engine.too_long([{folder!r}], {TEXTS})"
    exec(work, {"engine": Engine(tmp_path, device="cpu")})
    code = "import pathlib, sys; from parc.models.engine import Engine\n"
    code += f"engine = Engine(pathlib.Path(sys.argv[1]), device='cpu'); {work}; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True) == "False\n"


@pytest.mark.parametrize("method, expected", [("probe", [False, True]), ("auto-unlabeled", [True, True])])
def test_the_workflow_counts_a_pair_as_shortened_by_what_is_embedded(project, method, expected):
    header = "text", "text_b", "label"
    write_csv(project.folder / "pool.csv", [(text, text[::-1], label) for text, label in POOL], header)
    write_csv(project.folder / "sw.csv", [("a " * 40, "it " * 40, "billing"), ("no", "a " * 70, "outage")], header)
    project.task |= {"patterns": {"p0": "{text} {mask} {text_b}"}, "test": {"sw": "sw.csv"}}
    project.grid["methods"] = [method]
    project.build()
    assert project.predictions()["shortened"].to_list() == expected
