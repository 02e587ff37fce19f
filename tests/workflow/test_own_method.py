"""The weighted vote of docs/extending.md, as it is printed there."""

import re
import sys

import numpy as np
import oracle
import polars as pl
import pytest
import yaml
from project import POOL, ROOT, TEST

from parc.errors import ParcError

PAGE = (ROOT / "docs/extending.md").read_text()
METHOD = re.search(r"^```python\n(.*?)^```", PAGE, re.S | re.M)[1]
GRID = yaml.safe_load(re.search(r"^```yaml\n(.*?)^```", PAGE, re.S | re.M)[1])
LEARNER = """
import numpy as np
from parc.methods import Method, Needs, RetrievalParams, Scores

class Nearest(Method):
    Params = RetrievalParams

    def needs(self, params):
        return Needs(retriever=params.encoder)

    def fit(self, task, data, params, engine):
        return {"labels": task.indicators(data.pool)}

    def predict(self, task, state, queries, sweep, engine):
        return [Scores(state.arrays["labels"][queries.neighbours.rows[:, 0]])]
"""


@pytest.fixture(autouse=True)
def forget_the_module(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    sys.modules.pop("my_methods", None)


def expected(retriever, k, temperature):
    queries, pool = (oracle.embeddings(retriever, [text for text, _ in rows]) for rows in (TEST["sw"], POOL))
    shares = []
    for similarities in queries @ pool.T:
        weights = {row: np.exp(similarities[row] / temperature) for row in np.argsort(-similarities)[:k]}
        shares.append(
            sum(weight for row, weight in weights.items() if POOL[row][1] == "billing") / sum(weights.values())
        )
    return shares


def test_it_runs_in_a_grid_and_an_edit_reruns_only_its_cells(project, retriever):
    assert len(METHOD.splitlines()) < 25
    (project.folder / "my_methods.py").write_text(METHOD.replace("params.temperature", "(SCALE * params.temperature)"))
    with (project.folder / "my_methods.py").open("a") as file:
        file.write("from beside import SCALE\n")
    project.grid |= GRID | {"methods": [*GRID["methods"], "direct"]}
    for scale, jobs in ((1, None), (2, {"count": 1, "aggregate": 1, "report": 1})):
        (project.folder / "beside.py").write_text(f"SCALE = {scale}\n")
        run = project.run(target="report.html")
        assert jobs is None or run.jobs == jobs
        cells = project.predictions().filter(method="my_methods:WeightedVote").partition_by("k", "temperature")
        assert len(cells) == 4
        for cell in cells:
            shares = expected(retriever, cell["k"][0], scale * cell["temperature"][0])
            np.testing.assert_allclose(cell["p_billing"], shares, atol=1e-4)
    assert project.table()["temperature"].null_count() == 3


def test_it_runs_from_the_command(parc, retriever, tmp_path):
    (tmp_path / "my_methods.py").write_text(METHOD)
    line = re.search(r"^parc classify (.*)", PAGE, re.M)[1]
    parc(f"{line} --probabilities -o out.csv")
    np.testing.assert_allclose(pl.read_csv("out.csv")["p_billing"], expected(retriever, 5, 0.5), atol=1e-4)


def test_a_k_past_the_pool_counts_no_row_twice(project, retriever):
    (project.folder / "my_methods.py").write_text(METHOD)
    project.grid |= {"methods": ["my_methods:WeightedVote"], "k": 20}
    project.build()
    np.testing.assert_allclose(project.predictions()["p_billing"], expected(retriever, 20, 0.1), atol=1e-4)


def test_a_setting_of_its_own_named_fast_brings_no_student(project):
    source = LEARNER.replace("Params = RetrievalParams", "class Params(RetrievalParams):\n        fast: bool = True")
    (project.folder / "my_methods.py").write_text(source)
    project.grid |= {"methods": ["my_methods:Nearest"], "k": 1}
    assert "teach" not in project.build().jobs
    assert project.predictions()["fast"].all()


def test_a_subclass_of_auto_can_teach_a_student(project):
    source = "from parc.methods.linear.auto import Auto\nclass Mine(Auto): pass"
    (project.folder / "my_methods.py").write_text(source)
    project.grid |= {"methods": ["my_methods:Mine"], "fast": True}
    project.build()
    assert (project.folder / "results/students/mine/tickets/sw/my_methods.Mine.safetensors").exists()


def test_one_that_learns_and_retrieves_never_sees_a_test_row(project):
    (project.folder / "my_methods.py").write_text(LEARNER)
    (project.folder / "sw.csv").write_text((project.folder / "sw.csv").read_text() + ",".join(POOL[0]))
    project.grid |= {"methods": ["my_methods:Nearest", "vote"], "k": 1}
    project.build()
    (pool,) = project.folder.glob("results/fits/mine/tickets/my_methods.Nearest/*.parquet")
    assert pl.read_parquet(pool)["text"].to_list() == [text for text, _ in POOL[1:]]
    own, vote = project.predictions().partition_by("method")
    assert own["prediction"][-1] == vote["prediction"][-1] and own["in_pool"].to_list() == [False] * 3 + [True]


@pytest.mark.parametrize(
    "source, grid, message",
    [
        (METHOD, {"temprature": 1}, "unknown key. Did you mean 'temperature'"),
        (METHOD, {"temperature": "hot"}, "temperature must be a valid number"),
        (METHOD.replace("temperature", "label"), {}, "has a setting `label`"),
        (METHOD.replace("temperature", "accuracy"), {}, "has a setting `accuracy`"),
        (METHOD.replace("temperature", "batch"), {}, "has a setting `batch`"),
        (METHOD.replace("votes / votes.sum(1, keepdims=True)", "5 * votes"), {}, "not probabilities"),
        (METHOD.replace("Scores(votes", "(votes"), {}, "must return a list with Scores"),
        (METHOD.replace("found = []", "found = []; engine.embed(sweep[0].encoder, ['a'])"), {}, "to `encoders`"),
        (LEARNER.replace("Nearest", "WeightedVote").replace('"labels"', '"pool"'), {}, "an array named 'pool'"),
        (METHOD + "oops(", {}, "SyntaxError"),
    ],
)
def test_a_fault_in_it_is_named(project, source, grid, message):
    (project.folder / "my_methods.py").write_text(source)
    project.grid |= {"methods": ["my_methods:WeightedVote"]} | grid
    with pytest.raises(ParcError, match=message):
        project.build()
