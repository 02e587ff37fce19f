"""The workflow, run as a user runs it."""

import json
import shutil
import subprocess
import sys

import numpy as np
import oracle
import polars as pl
import pytest
import yaml
from polars.testing import assert_frame_equal
from project import AWKWARD, PATTERN, POOL, TEST, WORDS, Project, write_csv
from servers import backwards, serving

from parc.config.load import load_config
from parc.errors import ParcError


def test_a_cell_built_alone_matches_the_oracle(project, bert, retriever):
    project.grid |= {"languages": ["sw", "af"], "methods": ["majority", "direct", "vote", "parc-labeled"], "k": [1, 3]}
    project.config["shard_size"] = 4
    run = project.run(target="cells/tickets/sw/p0/k3.parquet")
    assert run.jobs == {"prepare": 2, "embed": 3, "retrieve": 1, "count": 1, "score": 1, "extract_cell": 1}
    cell = pl.read_parquet(project.path("cells/tickets/sw/p0/k3.parquet"))
    assert cell["method"].unique().sort().to_list() == ["direct", "parc-labeled", "vote"]
    queries = [text for text, _ in TEST["sw"]]
    ranked = oracle.nearest(
        *(oracle.embeddings(retriever, texts) for texts in (queries, [text for text, _ in POOL])), 3
    )
    for query, rows, found in zip(queries, ranked, cell.filter(method="parc-labeled").to_dicts(), strict=True):
        prompts = [
            f"{oracle.fill(PATTERN, POOL[row][0], WORDS[POOL[row][1]])} {oracle.fill(PATTERN, query)}" for row in rows
        ]
        expected = np.mean([oracle.probabilities(bert, prompt, WORDS.values()) for prompt in prompts], 0)
        assert (found["text"], found["prediction"]) == (query, list(WORDS)[expected.argmax()])
        np.testing.assert_allclose([found["p_billing"], found["p_outage"]], expected, atol=1e-4)


def test_awkward_inputs_in_an_awkward_place(tmp_path, bert, retriever):
    project = Project(tmp_path / "mes données $HOME", bert, retriever)
    project.environment = {"LANG": "C", "LC_ALL": "C"}
    write_csv(
        project.folder / "sw.csv",
        [(str(at), text, "Billing ") for at, text in enumerate([*AWKWARD, POOL[0][0]])],
        ["id", "text", "label"],
    )
    write_csv(
        project.folder / "pool.csv", [POOL[0], POOL[0], (AWKWARD[0] + "!", "OUTAGE"), (AWKWARD[-1] + "!", "outage")]
    )
    write_csv(project.folder / "af.csv", [("ଓଡ଼ିଆ ଭାଷା",)], ["text"])
    project.grid |= {
        "languages": ["sw", "af"],
        "methods": ["random", "vote", "parc-unlabeled", "conc-labeled"],
        "k": [5],
    }
    output = project.run(target="report.html").output
    for warning in ("1 of 12 rows have no text", "all its 3 rows", "1 rows are also in the pool", "100% of the tokens"):
        assert warning in output
    found = project.predictions().filter(method="vote", language="sw")
    assert found["text"].to_list() == [text and text.strip() for text in [*AWKWARD, POOL[0][0]]]
    assert found["prediction"].is_null().to_list() == [text is None for text in found["text"]]
    assert found["p_outage"].drop_nulls().to_list() == pytest.approx([2 / 3] * 10 + [1])
    metrics = project.table()
    assert metrics["language", "n", "empty", "in_pool"].unique().rows() == [("sw", 11, 1, 1)]
    assert metrics.filter(method="conc-labeled")["shortened"][0] == 11
    assert project.predictions().filter(language="af")["prediction"].count() == 4


def test_the_same_data_saved_another_way_gives_the_same_predictions(project):
    write_csv(project.folder / "sw.csv", [("café, ouvert", "billing"), *TEST["sw"]])
    project.grid["methods"] = ["vote", "parc-labeled"]
    project.build()
    clean = project.predictions()
    lines = ["\ufeffWeek 3;", ";", "Text;LABEL", "cafe\u0301, ouvert;Billing ", *map(";".join, TEST["sw"]), ";"]
    (project.folder / "sw.csv").write_bytes("\r\n".join(lines).encode())
    write_csv(project.folder / "pool.csv", [*POOL[::-1], (POOL[0][0], "BILLING")])
    project.task["labels"] = dict(reversed(WORDS.items()))
    project.config |= {"shard_size": 4, "cache": False}
    project.build()
    assert_frame_equal(project.predictions(), clean, abs_tol=1e-5)


def test_a_shipped_task_from_a_mirror_skips_a_missing_pool(project):
    folder = project.folder / "mirror/parc/amazon_reviews"
    for language in ("sw", "jw"):
        (folder / language).mkdir(parents=True)
        for name in ("neg", "pos"):
            (folder / language / f"{name}.txt").write_text("".join(f"{'_' * 26}\n{name} {n}\n" for n in range(5)))
    (folder / "sent_pool_en.txt").write_text("awful\t1\nlovely\t2\nfine\t2\n")
    project.config["mirror"] = "mirror"
    project.grid |= {"tasks": ["amazon"], "languages": ["sw", "jv"], "methods": ["majority"], "sources": ["en", "hi"]}
    project.grid["similarity"] = True
    assert "has no hi pool" in project.run("--config", "sample=4", target="report.html").output
    assert project.table()["language", "source", "n", "accuracy", "k"].rows() == [
        (one, "en", 4, 0.5, None) for one in ("sw", "jv")
    ]
    assert len(project.table("similarity.tsv")) == 4


def test_an_english_only_task_is_translated_validated_and_scored(project):
    english = [("my bill is wrong again", "billing"), ("this one fails", "outage"), POOL[1]]
    write_csv(project.folder / "en.csv", english)
    write_csv(project.folder / "human.csv", [(text[::-1], label) for text, label in english])
    project.task |= {"test": {"en": "en.csv"}, "references": {"sw": "human.csv"}}
    project.grid |= {"validation": True, "sources": ["en", "de"]}
    with serving(lambda fields: (400, "") if "fails" in fields["q"] else backwards(fields)) as server:
        project.config["translator"] = {
            "service": "google",
            "url": server.url,
            "pools": True,
            "requests_per_second": 99,
        }
        project.config["validation_retriever"] = project.grid["retrievers"][0]
        run = project.run(target="report.html")
        assert {"translate", "validate", "embed", "retrieve", "score", "report"} <= set(run.jobs)
        assert "1 texts of tickets were not translated" in run.output
        found = project.predictions().filter(language="sw", source="de")
        assert found["id", "text", "in_pool"].rows() == [
            ("1", english[0][0][::-1], False),
            ("2", None, None),
            ("3", "langis on", True),
        ]
        checked = project.table("validation.tsv").filter(language="sw").row(0, named=True)
        assert (checked["rows"], checked["empty"]) == (3, 1) and 50 < checked["chrf"] < 100
        assert project.path("tables/machine-against-human.tsv").exists()

        shutil.rmtree(project.folder / "results")
        write_csv(project.folder / "en.csv", [("a new first row", "outage"), *english])
        project.config["thresholds"], asked = {"max_flagged": 0.1}, len(server.requests)
        project.grid |= {"validation": False, "sources": ["en"], "methods": ["direct"]}
        del project.task["references"]
        run = project.run(fails=True)
    assert "fails thresholds.max_flagged: 0.25 against 0.1" in run.output and "score" not in run.jobs
    assert sorted(request["q"] for request in server.requests[asked:]) == ["a new first row", "this one fails"]
    (store,) = project.folder.glob("translations/google/en-sw.jsonl")
    assert json.loads(store.read_text().splitlines()[0]).keys() == {
        "format",
        "task",
        "id",
        "source",
        "translation",
        "error",
    }


@pytest.mark.parametrize(
    "section, change, message",
    [
        ("grid", {"method": ["vote"]}, "mine.yaml: experiments.mine.method: unknown key. Did you mean 'methods'?"),
        ("task", {"labels": {"billing": "Money", "other": "World"}}, "pool.csv, line 3: the label 'outage' is not one"),
        (
            "task",
            {"labels": {"billing": "Money", "outage": "Money"}},
            "mine.yaml: tasks.tickets, pattern p0: The labels",
        ),
    ],
)
def test_bad_input_stops_the_run_before_any_job(project, section, change, message):
    getattr(project, section).update(change)
    run = project.run(fails=True)
    assert run.output.count(message) == 1 and not run.jobs


def test_several_experiments_and_cells_in_one_call(project):
    project.grid |= {"methods": ["vote"], "k": [1, 2]}
    project.config["experiments"]["other"] = project.grid | {"languages": ["af"]}
    cells = [
        f"results/experiments/{cell}/p0/k2.parquet" for cell in ("mine/cells/tickets/sw", "other/cells/tickets/af")
    ]
    assert project.run("--config", "run=mine,other", "--", "all", *cells, target=None).jobs["extract_cell"] == 2
    assert [project.table(experiment=name)["language"][0] for name in ("mine", "other")] == ["sw", "af"]


def test_parc_init_and_run_use_the_config_in_the_working_folder(project):
    parc = [sys.executable, "-m", "parc"]
    subprocess.run([*parc, "init", project.folder], check=True)
    assert subprocess.run([*parc, "init", project.folder]).returncode == 1
    config = project.folder / "config.yaml"
    project.grid["methods"] = ["majority"]
    config.write_text(yaml.safe_dump(yaml.safe_load(config.read_text()) | project.config))
    subprocess.run([*parc, "run"], cwd=project.folder, check=True)
    assert project.path("report.html").exists() and project.table()["method"].to_list() == ["majority"]


def test_no_name_leaves_results_or_reaches_a_shell(project, tmp_path, retriever):
    hostile = shutil.copytree(retriever, tmp_path / "..; touch $(touch pwned) `touch pwned` {x}")
    project.grid |= {"methods": ["vote"], "retrievers": [str(hostile)]}
    before = set(tmp_path.iterdir())
    project.run()
    assert {path.name for path in set(tmp_path.iterdir()) - before} <= {
        "mine.yaml",
        "results",
        ".snakemake",
        "user cache",
    }
    for name in ("../up", "a/b", "a;b", "$(x)", ".."):
        for config in (
            {"tasks": {name: project.task}},
            {"tasks": {"t": project.task | {"test": {name: "sw.csv"}}}},
            {"tasks": {"t": project.task | {"patterns": {name: PATTERN}}}},
            {"experiments": {name: project.grid}},
        ):
            with pytest.raises(ParcError, match="cannot be a name"):
                load_config(config, "mine.yaml")
