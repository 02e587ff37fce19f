"""What `parc estimate` counts, against what a run then computes."""

from pathlib import Path

import pytest
from in_process import plan_all
from project import TEST, spelt, write_csv

from parc.cli.estimate import show_estimate
from parc.workflow import estimate
from parc.workflow.due_jobs import DueJob
from parc.workflow.stamps import read_stamp
from parc.workflow.stubs import DryRunEngine

ROWS = len(TEST["sw"])


@pytest.fixture(autouse=True)
def in_the_projects_folder(project, monkeypatch):
    monkeypatch.chdir(project.folder)


def counted(project):
    """As if every job were due."""
    planned = plan_all(project.config, "results/experiments/mine/metrics.tsv")
    jobs = [DueJob(file.path, read_stamp(file.path, dict), list(outputs)) for file, outputs in planned]
    engine = DryRunEngine(next(job.stamp.runtime for job in jobs if job.stamp.runtime))
    estimate.Estimate(jobs, engine)
    return engine


def test_the_command_counts_what_a_run_then_computes_and_keeps_nothing(project, capsys):
    def printed():
        project.command()
        show_estimate(project.folder / "mine.yaml", ["run=mine"])
        return capsys.readouterr().out

    before = printed()
    assert before.startswith(f"{3 * ROWS} prompts are not yet cached") and f" {7 + ROWS} texts" in before
    assert " s in all" in before and not (project.folder / "results/cache").exists()
    run = project.build("report.html")
    assert (run.computed("embeddings"), run.computed("scores")) == (7 + ROWS, 3 * ROWS)
    assert printed() == "0 prompts are not yet cached, and 0 jobs are due.\n"


def test_what_is_in_the_cache_is_not_counted(project, bert):
    project.build()
    project.grid |= {"k": [5], "methods": ["parc-labeled", "neighbour-finetune", "probe"]}
    assert +counted(project).items == {("prompts", bert): 2 * ROWS, ("per-query fine-tunings", bert): ROWS}


def test_a_sample_of_the_queries_gives_about_the_whole_count(project, bert, monkeypatch):
    for name, seed in {"pool": 0, "sw": 1}.items():
        texts, labels = spelt(seed, 2, 60)
        rows = [
            (text[: 8 + at % 20], ["billing", "outage"][label])
            for at, (text, label) in enumerate(zip(texts, labels, strict=True))
        ]
        write_csv(project.folder / f"{name}.csv", rows)
    project.grid |= {"k": [1, 10], "methods": ["direct", "parc-labeled", "parc-unlabeled", "conc-labeled"]}
    whole = counted(project).tokens["prompts", bert]
    monkeypatch.setattr(estimate, "MOST_PROMPTS", 500)
    sampled = counted(project)
    assert sampled.tokens["prompts", bert] == pytest.approx(whole, rel=0.15)
    assert sampled.items["prompts", bert] == pytest.approx(project.build().computed("scores"), rel=0.25)


def test_training_is_counted_by_its_epochs_and_seeds(project, bert):
    project.grid |= {
        "methods": ["finetune", "direct"],
        "weights": ["pretrained", "finetuned"],
        "freeze": 0,
        "epochs": 1,
    }
    once = counted(project)
    assert (once.items["trainings", bert], once.items["rows to label", bert]) == (2, ROWS)
    assert sum(count for (kind, _), count in once.items.items() if kind == "prompts") == 2 * ROWS
    project.grid |= {"epochs": 3, "seeds": [0, 1]}
    assert counted(project).tokens["trainings", bert] == pytest.approx(6 * once.tokens["trainings", bert], rel=0.01)


def test_a_model_that_is_still_to_be_exported_counts_as_its_base(project, bert):
    tuning = project.grid | {"methods": "direct", "weights": "finetuned"}
    project.config["experiments"]["tuning"] = tuning
    exported = f"results/models/tuning/tickets/pattern/{Path(bert).name}"
    project.grid |= {"methods": "direct", "models": exported}
    assert +counted(project).items == {("trainings", bert): 1, ("prompts", exported): ROWS}
