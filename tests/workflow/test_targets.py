"""Any output can be asked for, and be the input of another job."""

from pathlib import Path

import numpy as np
import oracle
import polars as pl
from polars.testing import assert_frame_equal
from project import POOL, TEST


def test_snakemake_builds_each_kind_of_path_alone(project, bert, retriever):
    project.config["shard_size"] = 2
    embeddings = f"results/embeddings/tickets/test-sw/{Path(retriever).name}/1.parquet"
    neighbours = f"results/neighbours/mine/tickets/sw/en/{Path(retriever).name}.parquet"
    scores = f"results/scores/mine/tickets/sw/p0/{Path(bert).name}.parquet"
    run = project.run("--", embeddings, neighbours, scores, target=None)
    assert run.jobs == {"prepare": 2, "embed": 6, "retrieve": 1, "score": 1}

    queries = oracle.embeddings(retriever, [text for text, _ in TEST["sw"]])
    found = pl.read_parquet(project.folder / embeddings)["embedding"].to_numpy()
    np.testing.assert_allclose(found, queries[2:], atol=1e-5)
    ranked = oracle.nearest(queries, oracle.embeddings(retriever, [text for text, _ in POOL]), 3)
    assert pl.read_parquet(project.folder / neighbours)["row"].to_list() == np.ravel(ranked).tolist()
    assert len(pl.read_parquet(project.folder / scores)) == 3
    for folder, suffix in (("logs", ".log"), ("benchmarks", ".tsv")):
        assert (project.folder / "results" / folder / Path(scores).relative_to("results")).with_suffix(suffix).exists()


def test_a_table_of_the_report_is_a_target(project):
    project.grid["methods"] = ["majority"]
    table = "tables/tickets-languages.tsv"
    assert project.run(target=table).jobs["report_part"] == 1
    alone = project.table(table)
    stale = project.path("tables/of-an-earlier-grid.tsv")
    stale.touch()
    project.build("report.html")
    assert_frame_equal(project.table(table), alone)
    assert not stale.exists()
    assert "has no tables/other.tsv. It has: " in project.run(target="tables/other.tsv", fails=True).output


def test_a_trained_model_is_an_output_that_can_be_named_as_a_model(project, bert):
    tuned = project.grid | {"methods": ["direct"], "weights": "finetuned", "freeze": 1, "rate": 0.01}
    folder = f"results/models/mine/tickets/pattern/{Path(bert).name}"
    project.config["experiments"]["mine"] = [tuned, project.grid | {"methods": ["direct"], "models": [folder]}]
    run = project.run()
    assert run.jobs["export_model"] == run.computed("checkpoints") == 1
    by_checkpoint, by_folder = (table["p_billing"] for table in project.predictions().partition_by("model"))
    np.testing.assert_allclose(by_folder, by_checkpoint, atol=1e-4)
    log = (project.folder / f"results/logs/fits/mine/tickets/pattern/{Path(bert).name}.log").read_text()
    assert "loss" in log and "Training keeps" in log
    assert not project.run().jobs


def test_languages_that_share_a_score_job_get_the_same_answers(project, monkeypatch):
    project.config["cache"] = False
    project.grid |= {"languages": ["sw", "af"], "methods": ["direct", "parc-labeled", "parc-unlabeled"]}
    assert project.build().jobs["score"] == 2
    apart = project.predictions()
    monkeypatch.setattr("parc.workflow.planning.predictions.MOST_SCORE_JOBS", 1)
    assert project.build().jobs["score"] == 1
    assert_frame_equal(project.predictions(), apart, check_row_order=False)
