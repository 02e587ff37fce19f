"""Only what is invalid reruns: these count the jobs run, and the texts and prompts that reach a model."""

import os
import shutil

import polars as pl
import tiny
from project import ROOT, TEST, Project, write_csv

ROWS = len(TEST["sw"])
FROM_SCORE = {"score": 1, "aggregate": 1}


def work(run):
    return run.computed("embeddings"), run.computed("scores")


def test_a_growing_grid_scores_only_its_new_prompts(project):
    assert work(project.update()) == (7 + ROWS, 3 * ROWS)
    again = project.run()
    assert not again.jobs and "Nothing to be done" in again.output

    project.grid["k"] = [5]
    run = project.update()
    assert work(run) == (0, 2 * ROWS) and run.jobs == {"retrieve": 1, **FROM_SCORE}

    project.task["patterns"]["p1"] = "{mask}: {text}"
    run = project.update()
    assert work(run) == (0, 5 * ROWS) and run.jobs == FROM_SCORE

    project.grid |= {"languages": ["sw", "af"], "patterns": ["p0"]}
    run = project.update()
    assert work(run) == (2, 5 * 2) and run.jobs == {"prepare": 1, "embed": 1, "retrieve": 1, **FROM_SCORE}

    project.config["experiments"]["second"] = project.grid | {"languages": ["af"], "k": [1, 2]}
    assert work(project.update("--config", "run=second", target=None)) == (0, 0)
    assert project.table(experiment="second")["k"].to_list() == [1, 2]


def test_edits_redo_only_what_they_touch(project):
    project.run()
    project.task["patterns"]["p0"] = "{text} It was {mask}"
    run = project.run()
    assert work(run) == (0, 3 * ROWS) and run.jobs == FROM_SCORE

    project.task["labels"]["billing"] = "Business"
    run = project.run()
    assert work(run) == (0, 3 * ROWS) and run.jobs == FROM_SCORE

    # An older time, and no memory of the last run: Snakemake by itself would miss this.
    os.utime(write_csv(project.folder / "sw.csv", [*TEST["sw"], ("safu mpya", "outage")]), (1, 1))
    shutil.rmtree(project.folder / ".snakemake")
    assert work(project.run()) == (1, 3)
    assert project.table()["n"][0] == ROWS + 1

    (project.folder / "sw.csv").touch()
    assert not project.run().jobs
    run = project.run("--forcerun", "score")
    assert work(run) == (0, 0) and run.jobs == FROM_SCORE


def test_unlabeled_shares_prompts_and_self_predicts_only_retrieved_rows(project):
    project.grid["k"] = [1]
    project.update()
    project.grid["methods"] = ["parc-labeled", "parc-unlabeled"]
    scored = project.update().computed("scores")
    labeled, unlabeled = (table["p_billing"] for table in project.predictions().partition_by("method"))
    (neighbours,) = project.folder.glob("results/neighbours/**/*.parquet")
    assert scored == pl.read_parquet(neighbours)["neighbour"].n_unique() + (labeled != unlabeled).sum()


def test_a_change_of_model_precision_or_cache_computes_afresh(tmp_path, retriever):
    project = Project(tmp_path, tiny.save_model(tmp_path / "model"), retriever)
    project.grid["methods"] = ["direct"]
    project.update()
    tiny.save_model(tmp_path / "model", seed=5)
    os.utime(tmp_path / "model/model.safetensors", (1, 1))
    shutil.rmtree(project.folder / ".snakemake", ignore_errors=True)
    assert work(project.update()) == (0, ROWS)
    project.config["precision"] = "bf16"
    assert work(project.update()) == (0, ROWS)
    assert work(project.update("--config", "cache=False")) == (0, ROWS)


def test_a_change_of_code_reruns_its_stage_and_what_follows(project):
    project.root = project.folder / "copy"
    shutil.copytree(ROOT, project.root, ignore=shutil.ignore_patterns(".*", "results", "docs", "__pycache__"))
    project.run(target="report.html")
    expected = {
        "report/figures.py": {"report": 1},
        "report/assets/style.css": {"report": 1},
        "prompts/builder.py": {**FROM_SCORE, "report": 1},
        "cli/classify.py": {},
    }
    for name, jobs in expected.items():
        module = project.root / "src/parc" / name
        module.write_text(module.read_text() + "\n")
        os.utime(module, (1, 1))
        shutil.rmtree(project.folder / ".snakemake")
        run = project.run(target="report.html")
        assert run.jobs == jobs and work(run) == (0, 0)


def test_a_job_reads_no_other_languages_prompts(project):
    project.grid["languages"] = ["sw", "af"]
    project.build()
    assert sorted(len(pl.read_parquet(shelf)) for shelf in project.folder.glob("results/cache/scores/*")) == [6, 9]
