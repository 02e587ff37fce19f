"""Edited code is never served the results of other code."""

import shutil

import pytest
from tiny_training import TASK, TEXTS, dataset, per_query_examples, prompter

from parc.models import numerics
from parc.models.engine import Engine
from parc.training.checkpoints import predict_probabilities, train
from parc.training.per_query import score_after_finetuning

TRAINED = {"checkpoints", "classes", "episodes", "states"}
EVERYTHING = TRAINED | {"embeddings", "scores"}


@pytest.mark.parametrize("code", numerics.RECORDED)
def test_the_recorded_digest_is_up_to_date(code):
    assert numerics.current_digest(code) == numerics.RECORDED[code], (
        f"The {code} code has changed, so it finds nothing in any user's cache. Run `python tests/record_numerics.py`, "
        "which records the new code if its outputs are the same, and commit src/parc/models/numerics.py."
    )


def test_only_files_that_exist_are_left_out_of_the_digests():
    assert [name for name in numerics.DECIDE_NO_CACHED_VALUE if not (numerics.PACKAGE / name).is_file()] == []


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A copy of the source, which is what the digests are taken of."""
    copy = shutil.copytree(numerics.PACKAGE, tmp_path / "parc", ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(numerics, "PACKAGE", copy)
    yield copy
    numerics.current_digest.cache_clear()


def scopes_after_using(cache, model):
    numerics.current_digest.cache_clear()
    engine = Engine(cache, "fp32", device="cpu")
    engine.embed(model, TEXTS)
    prompter(engine, model).direct([("no", None)])
    data = dataset(engine, model, epochs=1)
    predict_probabilities(engine, model, TASK, train(engine, model, TASK, data), "first", data.inputs)
    score_after_finetuning(engine, model, TASK, per_query_examples(engine, model)[-1:], [[5], [6]], "")
    return set(cache.glob("*/*"))


@pytest.mark.parametrize(
    "file, line, recomputed",
    [
        ("training/loop.py", "CLIP = 2.0", TRAINED),
        ("training/a_new_objective.py", "SHARE = 0.15", TRAINED),
        ("tasks/classification_head.py", "SMOOTHING = 0.1", TRAINED),
        ("models/backends/layers.py", "EPS = 1", EVERYTHING),
        ("training/loop.py", "\n# A comment.\n", set()),
        ("models/hub/downloads.py", "RETRIES = 3", set()),
    ],
)
def test_an_edit_recomputes_what_it_can_change(tmp_path, package, bert, file, line, recomputed):
    before = scopes_after_using(tmp_path / "cache", bert)
    with (package / file).open("a") as source:
        source.write(f"{line}\n")
    assert {scope.parent.name for scope in scopes_after_using(tmp_path / "cache", bert) - before} == recomputed


def test_a_new_version_of_training_keeps_the_other_caches(tmp_path, bert, monkeypatch):
    before = scopes_after_using(tmp_path, bert)
    monkeypatch.setattr(numerics, "TRAINING_NUMERICS", numerics.TRAINING_NUMERICS + 1)
    assert {scope.parent.name for scope in scopes_after_using(tmp_path, bert) - before} == TRAINED
