"""`parc cache --prune` in a project, and what a checkpoint takes on the disk."""

import fcntl
from pathlib import Path

import pytest

from parc.cli.caches import show_caches
from parc.config.load import experiments_in
from parc.workflow.due_jobs import due_jobs


@pytest.fixture(autouse=True)
def in_the_projects_folder(project, monkeypatch):
    monkeypatch.chdir(project.folder)


def outputs():
    files = [path for path in Path("results").rglob("[!.]*") if path.is_file()]
    return {path.as_posix() for path in files if path.parts[1] not in ("cache", "logs", "stamps")}


@pytest.fixture
def stale(project):
    """The outputs that are left from a language that the grid no longer has."""
    project.grid |= {"languages": ["sw", "af"], "methods": ["parc-labeled", "probe"]}
    project.build()
    project.grid["languages"] = ["sw"]
    project.build()
    project.command()
    return {path for path in outputs() if "/af/" in path or "-af" in path}


def test_only_what_no_experiment_reaches_is_deleted(project, stale):
    Path("results/rows/tickets/notes.parquet").write_text("the user's")
    before = outputs()
    show_caches(prune=False, days=0, configfile=None)
    show_caches(prune=True, days=1, configfile=None)
    assert outputs() == before

    show_caches(prune=True, days=0, configfile=Path("mine.yaml"))
    assert len(stale) == 4 and outputs() == before - stale
    assert due_jobs(["results/experiments/mine/metrics.tsv", "--configfile", "mine.yaml"]) == []

    Path("config.yaml").write_text("experiments: {other: {tasks: [amazon]}}")
    show_caches(prune=True, days=0, configfile=None)
    assert {Path(path).name for path in outputs()} == {"metrics.tsv", "predictions.parquet", "notes.parquet"}


@pytest.mark.parametrize("has_older_results", [False, True])
def test_an_unfinished_run_keeps_its_outputs(project, has_older_results):
    if has_older_results:
        project.build()
    project.grid["methods"] = ["parc-labeled", "probe"]
    project.build("results/predictions/mine/tickets/all-languages.parquet")
    before = outputs()
    show_caches(prune=True, days=0, configfile=None)
    assert outputs() == before


@pytest.mark.parametrize("has_run", [False, True])
def test_a_checkpoint_that_a_grid_names_as_its_model_stays(project, has_run):
    project.grid |= {"methods": "direct", "weights": "finetuned", "freeze": 1, "epochs": 1}
    project.build()
    (checkpoint,) = Path("results/fits").rglob("*.safetensors")
    project.grid["weights"] = "pretrained"
    project.build()
    project.grid["models"] = str(checkpoint)
    project.command()
    if has_run:
        project.build()
    show_caches(prune=True, days=0, configfile=None if has_run else Path("mine.yaml"))
    assert checkpoint.exists()


def test_an_experiment_may_have_a_number_as_its_name():
    Path("config.yaml").write_text("experiments: {2024: {tasks: [amazon]}}")
    assert "2024" in experiments_in(Path("config.yaml"))


def test_no_output_is_deleted_under_a_live_run(stale):
    Path(".snakemake").mkdir(exist_ok=True)
    with Path(".snakemake/parc-runs").open("w") as mark:
        fcntl.flock(mark, fcntl.LOCK_SH)
        show_caches(prune=True, days=0, configfile=None)
    assert stale <= outputs()


def test_a_checkpoint_is_stored_once_and_outlives_the_cache(project):
    project.grid |= {"methods": "finetune", "freeze": 1, "epochs": 1}
    for computed in (1, 0):
        assert project.build().computed("checkpoints") == computed
        (output,) = Path("results/fits").rglob("*.safetensors")
        (cached,) = Path("results/cache/checkpoints").rglob("*.safetensors")
        assert output.samefile(cached)
    show_caches(prune=True, days=0, configfile=None)
    assert output.exists() and not cached.exists()
