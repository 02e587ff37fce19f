"""What happens beside a run, or between two, never leaves a wrong result."""

import contextlib
import os
import subprocess
import threading
from unittest.mock import patch

import pytest
import tiny
from in_process import plan_all
from project import POOL, TEST, Project, write_csv
from servers import backwards, google, serving

from parc.errors import ParcError
from parc.workflow.planning.planner import Planner
from parc.workflow.rules import load_project
from parc.workflow.runner import run_job
from parc.workflow.stamping import ListedStamps, PlannedStamps

METRICS = "results/experiments/mine/metrics.tsv"


def translated(project, url):
    write_csv(project.folder / "en.csv", [(f"{text} {at}", label) for at in range(2) for text, label in POOL])
    project.task["test"] = {"en": "en.csv"}
    project.grid["methods"] = ["majority"]
    project.config["translator"] = {"service": "google", "url": url, "requests_per_second": 500}


def test_a_dry_run_and_a_refused_run_leave_a_live_one_alone(project):
    arrived = threading.Event()
    go_on = threading.Event()

    def slowly(fields):
        arrived.set()
        go_on.wait(120)
        return backwards(fields)

    with serving(slowly) as server:
        translated(project, server.url)
        project.config["translator"]["timeout"] = 120
        with subprocess.Popen(project.command(), **project.options) as live:
            assert arrived.wait(120)
            project.task["labels"] = {"billing": "Money", "outage": "Network", "other": "World"}
            project.run("--dry-run", "--config", "sample=4")
            assert "cannot be locked" in project.run("--config", "sample=4", fails=True).output
            go_on.set()
            output = live.communicate()[0]
        assert live.returncode == 0, output
        assert project.table()["n"].to_list() == [2 * len(POOL)] and "p_other" not in project.predictions()
        project.run()  # what the dry run planned is older than those outputs, and must still count as a change
    assert "p_other" in project.predictions()


def test_a_cluster_node_takes_its_settings_from_the_run_that_submitted_it(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    with patch.dict(os.environ):
        planned = PlannedStamps(Planner(load_project(project.config, []))).get("aggregate", {"experiment": "mine"})
        submitted = dict(os.environ)
        project.grid["k"] = [1]
        later = PlannedStamps(Planner(load_project(project.config, []))).get("aggregate", {"experiment": "mine"})
        os.environ.update(submitted)
        assert ListedStamps().get("aggregate", {"experiment": "mine"}).path == planned.path != later.path


@pytest.mark.parametrize("changed", ["file", "model"])
def test_what_changes_after_planning_stops_its_job(tmp_path, retriever, changed):
    project = Project(tmp_path, tiny.save_model(tmp_path / "model"), retriever)
    project.grid["methods"] = ["direct"]
    with contextlib.chdir(tmp_path):
        jobs = plan_all(project.config, METRICS)
        if changed == "file":
            write_csv(tmp_path / "sw.csv", TEST["af"])
        else:
            tiny.save_model(tmp_path / "model", seed=5)
        with pytest.raises(ParcError, match="has changed since this run was planned"):
            for file, outputs in jobs:
                run_job(file.stamp.stage, file.path, outputs)


def test_another_translator_translates_anew_and_a_correction_is_used(project):
    with serving(backwards) as first, serving(google) as second:
        translated(project, f"{first.url}?key=my-secret")
        project.run()
        assert project.predictions()["text"][0] == "0 eciwt degrahc"
        assert not any(b"my-secret" in path.read_bytes() for path in project.folder.glob("*/**/*.*") if path.is_file())

        store = project.folder / "translations/google/en-sw.jsonl"
        store.write_text(store.read_text().replace("0 eciwt degrahc", "nimelipa"))
        project.run()
        assert project.predictions()["text"][0] == "nimelipa"
        assert not project.run().jobs

        project.config["translator"]["url"] = second.url
        project.run()
        assert project.predictions()["text"][0] == "sw:charged twice 0"
    assert len(first.requests) == len(second.requests) == 2 * len(POOL) and "nimelipa" in store.read_text()


def test_a_pool_that_the_users_rule_makes_again_is_never_passed_over(project):
    project.grid["methods"] = ["majority"]
    project.run()
    rule = 'rule clean:\n    input: "raw.csv"\n    output: "sw.csv"\n    shell: "cp {input} {output}"\n'
    (project.folder / "Snakefile").write_text(f"include: {str(project.root / 'Snakefile')!r}\n{rule}")
    project.root = project.folder
    write_csv(project.folder / "raw.csv", TEST["af"])
    assert "sw.csv has changed since this run was planned" in project.run(fails=True).output
    project.run()
    assert project.table()["n"].to_list() == [len(TEST["af"])]
