"""From a config to jobs' settings and paths."""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
import yaml
from in_process import plan_all

from parc.errors import ParcError
from parc.storage.places import RESOURCES
from parc.storage.source_files import source_files
from parc.workflow import rules
from parc.workflow.planning.model_names import ModelNames


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def outputs(config, target="results/experiments/mine/report.html"):
    return [outputs[0] for _, outputs in plan_all(config, target)]


THESIS = ["code-switching", "realignment", "continued-training", "pretraining", "corpus-size", "interpolation"]


@pytest.mark.parametrize(
    "name", ["paper", "auto", "descriptions", "pairs", "transfer", "encoders", "alignment", *THESIS]
)
def test_a_shipped_experiment_can_be_planned(name):
    assert name in yaml.safe_load((RESOURCES / "experiments.yaml").read_text())
    assert f"results/experiments/{name}/metrics.tsv" in outputs({}, f"results/experiments/{name}/report.html")


@pytest.mark.parametrize(
    "config, jobs_a_pattern",
    [({}, 1), ({"request_gpus": False}, 11), ({"device": "cpu"}, 11), ({"shard_size": 2000}, 11)],
)
def test_a_score_job_has_all_methods_and_k_of_its_prompt(config, jobs_a_pattern):
    planned = plan_all(config, "results/experiments/patterns/metrics.tsv")
    assert Counter(file.stamp.rule for file, _ in planned)["score"] == (5 + 4 + 3) * jobs_a_pattern


def test_the_order_of_languages_changes_no_shared_job():
    def stamps(languages):
        grid = {"tasks": ["amazon", "ag_news"], "languages": languages, "methods": ["direct", "parc-labeled"]}
        planned = plan_all({"experiments": {"mine": grid}}, "results/experiments/mine/metrics.tsv")
        return {file.path for file, _ in planned if file.stamp.rule == "score"}

    languages = ["af", "sw", "ta", "te", "ur"]
    assert stamps(languages) == stamps(languages[::-1]) and len(stamps(languages)) == 5 + 4


def test_one_languages_scores_are_a_target_where_languages_share_a_job():
    target = "results/scores/patterns/xnli/sw/p0/mbert.parquet"
    assert [path for path in outputs({}, target) if "/scores/" in path] == [target]


def test_planning_loads_no_torch():
    code = "import sys; from in_process import plan_all; plan_all({}, 'results/experiments/paper/report.html')"
    code += "; print({'torch', 'transformers', 'sklearn'} & {*sys.modules})"
    environment = {"PYTHONPATH": ":".join(sys.path)}
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).strip() == "set()"


def test_a_job_can_limit_its_threads_before_numpy_starts_them():
    code = "import sys, parc.workflow.runner; print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_an_axis_adds_a_suffix_only_where_it_tells_files_apart():
    grid = {"tasks": "amazon", "languages": "sw", "patterns": "p2", "methods": "parc-labeled", "layout": "authors"}
    assert "results/scores/mine/amazon/sw/p2/mbert.parquet" in outputs({"experiments": {"mine": grid}})
    grid |= {"layout": ["plain", "authors"], "alignment": ["none", "procrustes"], "sample": 5}
    assert {
        "results/rows/amazon/test-sw~sample-5.parquet",
        "results/embeddings/amazon/pool-en/paraphrase/0.parquet",
        "results/alignments/amazon/sw/en/paraphrase.safetensors",
        "results/neighbours/mine/amazon/sw/en/paraphrase.parquet",
        "results/neighbours/mine/amazon/sw/en/paraphrase~alignment-procrustes.parquet",
        "results/scores/mine/amazon/sw/p2/mbert.parquet",
        "results/scores/mine/amazon/sw/p2/mbert~layout-authors.parquet",
    } <= set(outputs({"experiments": {"mine": grid}}))


@pytest.mark.parametrize(
    "target, message",
    [
        ("scores/demo/demo-topic/sw/p0/xlmr.parquet", "has no scores for .* Did you mean 'demo-topic/sw/p0/mbert'"),
        ("neighbours/demo/demo-topic/sw/en/labse.parquet", "has no neighbour table"),
        ("embeddings/demo-topic/test-sw/labse/1.parquet", "has no shard 1"),
        ("embeddings/demo-topic/test-sw/lbase/0.parquet", "there is no model 'lbase'"),
        ("embeddings/demo-topic/test-sw~sample-x/labse/0.parquet", "not a number of rows"),
        ("rows/demo-topic/test-sw~size-3.parquet", "cannot have the suffix ~size-3"),
        ("rows/demo-topic/test-yo.parquet", "has no file for test-yo"),
        ("experiments/demo/similarity.tsv", "Add `similarity: true`"),
    ],
)
def test_a_target_that_does_not_exist_says_why(target, message):
    with pytest.raises(ParcError, match=message):
        plan_all({}, f"results/{target}")


def test_models_that_end_alike_get_different_names():
    models = ["labse", "mine/labse", "/a/first/best", "/a/second/Best", "/x/a/b/c", "/y/a/b/c", "org/e5@main", "../.."]
    names = ModelNames(models)
    found = [names.of(model) for model in models]
    assert found[:4] == ["labse", "mine-labse", "best", "second-Best"]
    assert [names.model_called(name) for name in found] == models
    assert not any("/" in name or name.startswith(".") for name in found)


@pytest.mark.parametrize(
    "statement",
    [
        "import ours.inner.used",
        "import os, ours.inner.used as used",
        "from ours.inner import (\n    other,  # and (this)\n    used,\n)",
        "from . import used",
        "from .used import name",
        "from ..inner.used import *",
        "def late():\n    from ours.inner.used import name",
        "if True: import ours.inner.used",
        "lazy import ours.inner.used",
        "lazy from .used import name",
        "from ours.inner import other, \\\n    used",
    ],
)
def test_every_form_of_import_is_followed(tmp_path, statement):
    inner = tmp_path / "ours/inner"
    inner.mkdir(parents=True)
    for name, text in {"start": statement, "used": "from ours import deep", "unused": "", "../deep": ""}.items():
        (inner / f"{name}.py").write_text(f'"""import this: a docstring."""\n{text}\n')
    assert {path.stem for path in source_files(inner / "start.py", tmp_path)} == {"start", "used", "deep"}


def test_a_stages_digest_covers_every_module_that_it_loads():
    code = "import sys, parc.workflow.stages.predict, parc.training.supervised"
    code += "; print(*(m.__file__ for name, m in sys.modules.items() if name.startswith('parc')), sep='\\n')"
    loaded = {Path(line) for line in subprocess.check_output([sys.executable, "-c", code], text=True).splitlines()}
    (start,) = [path for path in loaded if path.match("stages/predict.py")]
    assert loaded <= set(source_files(start, start.parents[3], "parc"))


@pytest.mark.parametrize("device, has_gpu, threads", [("auto", True, 4), ("cpu", True, 32), ("auto", False, 32)])
def test_only_a_job_that_feeds_a_gpu_gives_up_its_cores(monkeypatch, device, has_gpu, threads):
    monkeypatch.setattr(rules, "expects_gpu", lambda: has_gpu)
    assert rules.model_threads(32, 1, device) == threads
