"""Procrustes, the workflow's analyses of encoders, and `parc diagnose`."""

import subprocess
import sys

import numpy as np
import oracle
import polars as pl
import pytest
import torch
from project import ROOT, spelt, write_csv
from scipy.linalg import orthogonal_procrustes
from scipy.stats import ortho_group

from parc import Classifier
from parc.alignment.procrustes import align, map_source, map_target, procrustes
from parc.analysis.encoders import precision_at_one
from parc.cli.diagnose import Closeness, advice
from parc.models.engine import Engine


@pytest.fixture(params=range(5))
def drawn(request):
    random = np.random.default_rng(request.param)
    return random.normal(size=(40, 12)), random.normal(size=(40, 12)), ortho_group.rvs(12, random_state=random)


def test_procrustes_is_orthogonal_optimal_and_recovers_a_rotation(drawn):
    x, y, rotation = drawn
    np.testing.assert_allclose(procrustes(x, y), orthogonal_procrustes(x, y)[0], atol=1e-9)
    np.testing.assert_allclose(procrustes(x, x @ rotation), rotation, atol=1e-9)
    moved = 2 * x @ rotation + 7
    alignment = align(x[:30], moved[:30], 0)
    assert precision_at_one(x[30:], moved[30:]) < 0.5
    assert precision_at_one(map_target(alignment, x[30:]), map_source(alignment, moved[30:])) == 1


def test_with_few_pairs_procrustes_leaves_unseen_directions_alone(drawn):
    x, y, _ = drawn
    found, unseen = procrustes(x[:3], y[:3], 0.1), np.linalg.svd(np.vstack([x[:3], y[:3]]))[2][6:]
    np.testing.assert_allclose(found @ found.T, np.eye(12), atol=1e-9)
    np.testing.assert_allclose(unseen @ found, unseen, atol=1e-9)


def test_layer_means_are_those_of_transformers(bert):
    (tokenizer, model), texts = oracle.load(bert), ["it was great", "no"]
    for text, found in zip(texts, Engine(None, "fp32").layer_means(bert, texts), strict=True):
        states = model(**tokenizer(text, return_tensors="pt"), output_hidden_states=True).hidden_states
        np.testing.assert_allclose(found, torch.cat(states).mean(1).detach(), atol=1e-4)


def test_the_workflow_analyses_encoders_and_retrieves_through_a_bitext(project, retriever):
    texts, labels = spelt(0, 2, 15)
    spoken = {"en": texts, "af": texts, "sw": [text.swapcase() for text in texts], "te": [f"{t} తెలుగు" for t in texts]}
    names = [["billing", "outage"][at] for at in labels]
    for language, own in spoken.items():
        write_csv(project.folder / f"{language}.csv", list(zip(own, names, strict=True)))
    bitext = [(text.swapcase(), text) for text in spelt(1, 2, 30)[0]]
    write_csv(project.folder / "bitext.csv", bitext, ["text", "text_b"])
    pool = spelt(2, 2, 15)[0]
    write_csv(project.folder / "pool.csv", list(zip(pool, names, strict=True)))
    project.task |= {"test": {one: f"{one}.csv" for one in spoken}, "parallel": True, "bitext": {"swa": "bitext.csv"}}
    project.config["experiments"]["mine"] = [
        project.grid | {"languages": list(spoken), "methods": ["probe"], "retrievers": ["pooling"], "encoders": True},
        project.grid | {"methods": ["vote"], "alignment": ["none", "procrustes"]},
    ]
    project.run(target="report.html")
    found = project.table("encoders.tsv")
    same = dict(found.filter(language="af", layer=2)["measure", "value"].rows())
    assert same["cka"] == same["retrieval"] == same["retrieval_procrustes"] == 1 > same["cka_shuffled"]
    assert found.filter(measure="unknown_rate", value=0)["language"].to_list() == ["af", "en", "sw"]
    assert found.filter(measure="language_id")["layer"].to_list() == [0, 1, 2]
    for folder, suffix in (("tables", "-subwords.tsv"), ("figures", "-layers.svg")):
        assert any(path.name.endswith(suffix) for path in project.path(folder).iterdir())
    for alignment, pairs in (("none", None), ("procrustes", bitext)):
        voted = project.predictions().filter(alignment=alignment)
        alone = Classifier("vote", retriever=retriever, precision="fp32").fit(pool, names, pairs)
        np.testing.assert_allclose(voted["p_billing", "p_outage"], alone.predict_proba(spoken["sw"]), atol=1e-5)
    accuracy = dict(project.table().filter(pl.col("method") == "vote")["alignment", "accuracy"].rows())
    assert accuracy["procrustes"] > accuracy["none"]


@pytest.mark.parametrize(
    "unknown, trust, closeness, verdict, retriever",
    [
        ({}, 0.9, Closeness(0.5, 0.5), "should work", "paraphrase"),
        ({}, 0.1, None, "may work", "labse"),
        ({"labse": 0.5}, 0.1, None, "may work", "paraphrase"),
        ({}, 0.2, Closeness(0.2, 0.5), "doubtful", "labse"),
        ({"labse": 0.5, "paraphrase": 0.5}, 0.9, None, "unlikely", "labse"),
    ],
)
def test_the_advice_follows_the_findings(unknown, trust, closeness, verdict, retriever):
    lines = advice(unknown, trust, closeness)
    assert verdict in lines[0] and f"retriever {retriever}" in lines[1] and len(lines) == 3 + len(unknown)


@pytest.mark.real
def test_diagnose_finds_a_script_that_a_model_cannot_read(tmp_path):
    rows = write_csv(tmp_path / "in.csv", [("ଆଜି ପାଗ ବହୁତ ଭଲ ଅଛି",), ("ଆମ ଦଳ ଖେଳ ଜିତିଲା",)], ["Text"])
    command = [sys.executable, "-m", "parc", "diagnose", rows, "--pool", ROOT / "resources/demo/topic/pool.csv"]
    printed = subprocess.check_output(command, text=True)
    assert "Avoid mbert: 100%" in printed and "Avoid labse" not in printed and "your rows to the pool" in printed
