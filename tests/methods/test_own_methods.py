"""A user's own method, through `Classifier` and the command."""

import importlib
import sys
from pathlib import Path

import numpy as np
import pytest
from project import POOL, TEST, read, spelt
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from parc import Classifier
from parc.errors import ParcError
from parc.methods.counting import Vote
from parc.methods.registry import METHODS, source_of
from parc.methods.retrieving import RetrievalParams

SOURCE = """
from pathlib import Path

import numpy as np

from parc.methods import Method, Needs, RetrievalParams, Scores

Path("imported").touch()


class WeightedVote(Method):
    class Params(RetrievalParams):
        k: int = 5
        temperature: float = 0.1
        "How much more the nearest rows count."
        soft: bool = True

    def needs(self, params):
        return Needs(retriever=params.encoder)

    def predict(self, task, state, queries, sweep, engine):
        found = []
        for params in sweep:
            weights = np.exp(queries.ranked.similarities[:, : params.k] / params.temperature) ** params.soft
            votes = np.einsum("qk,qkc->qc", weights, task.indicators(state.pool)[queries.ranked.rows[:, : params.k]])
            found.append(Scores(votes / votes.sum(1, keepdims=True)))
        return found


class Clashing(WeightedVote):
    class Params(RetrievalParams):
        device: str = "mine"
"""
NAME = "my_methods:WeightedVote"
TEXTS, LABELS = zip(*POOL, strict=True)
QUERIES = [text for text, _ in TEST["sw"]]


@pytest.fixture(autouse=True)
def own_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("my_methods.py").write_text(SOURCE)
    yield
    sys.modules.pop("my_methods", None)


def as_in_a_new_process():
    del sys.modules["my_methods"]
    Path("imported").unlink()


def probabilities_in(path):
    return [[float(row["p_billing"]), float(row["p_outage"])] for row in read(path)]


def test_both_ways_in_agree_and_load_what_the_other_saved(parc, retriever):
    fitted = Classifier(NAME, retriever=retriever, temperature=0.02, precision="fp32").fit(TEXTS, LABELS)
    expected = fitted.predict_proba(QUERIES)
    assert fitted.fitted_.params.k == 5
    assert not np.allclose(
        clone(fitted).set_params(temperature=None).fit(TEXTS, LABELS).predict_proba(QUERIES), expected
    )
    fitted.save("by-python")

    as_in_a_new_process()
    parc(f"in.csv --pool pool.csv --temperature 0.02 --method={NAME} --probabilities -o fitted.csv --save by-command")
    as_in_a_new_process()
    parc("in.csv --load by-python --probabilities -o loaded.csv")
    as_in_a_new_process()
    loaded = Classifier.load("by-command", "fp32")
    assert (loaded.method, loaded.temperature) == (NAME, 0.02)
    for found in (probabilities_in("fitted.csv"), probabilities_in("loaded.csv"), loaded.predict_proba(QUERIES)):
        np.testing.assert_allclose(found, expected, atol=1e-4)


def test_its_settings_are_options_with_their_help(parc, retriever):
    printed = " ".join(parc(f"--method {NAME} --help").split())
    assert "--temperature X How much more the nearest rows count. By default 0.1." in printed
    parc(f"in.csv --pool pool.csv --method {NAME} --no-soft --probabilities -o out.csv")
    vote = Classifier("vote", retriever=retriever, k=5, precision="fp32").fit(TEXTS, LABELS)
    np.testing.assert_allclose(probabilities_in("out.csv"), vote.predict_proba(QUERIES), atol=1e-4)
    assert "No such option" in parc("in.csv --pool pool.csv --temperature 1", fails=True)


def test_a_search_may_set_the_method_with_its_settings(retriever):
    grid = [{"method": [NAME], "temperature": [0.05, 1]}, {"method": ["vote"]}]
    search = GridSearchCV(Classifier(retriever=retriever), grid, cv=2, error_score="raise").fit(*spelt(0, 2, 8))
    assert len(search.cv_results_["params"]) == 3
    assert "temperature" in Classifier(NAME).get_params()


def test_the_class_itself_serves_as_the_method(retriever, monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    method = importlib.import_module("my_methods").WeightedVote
    clone(Classifier(method, retriever=retriever, temperature=1)).fit(TEXTS, LABELS).save("kept")
    assert Classifier.load("kept").method == NAME
    assert Classifier(Vote, retriever=retriever).fit(TEXTS, LABELS).fitted_.method.name == "vote"

    class Local(method):
        pass

    with pytest.raises(ParcError, match="define it in a module"):
        Classifier(Local, retriever=retriever).fit(TEXTS, LABELS).save("other")
    assert not Path("other").exists()


def test_a_changed_file_is_refused_without_being_run(retriever):
    Classifier(NAME, retriever=retriever).fit(TEXTS, LABELS).save("kept")
    as_in_a_new_process()
    Path("my_methods.py").write_text(SOURCE + "# edited\n")
    with pytest.raises(ParcError, match="my_methods.py or a module that it imports has changed since"):
        Classifier.load("kept")
    Path("my_methods.py").unlink()
    with pytest.raises(ParcError, match="there is no my_methods.py"):
        Classifier.load("kept")
    assert not Path("imported").exists()


def test_a_module_in_a_package_is_found_without_running_the_package(monkeypatch):
    Path("my_package/plain_folder").mkdir(parents=True)
    Path("my_package/__init__.py").write_text(SOURCE)
    Path("my_package/plain_folder/votes.py").write_text(SOURCE)
    monkeypatch.syspath_prepend(Path.cwd())
    assert source_of("my_package.plain_folder.votes:WeightedVote").samefile("my_package/plain_folder/votes.py")
    assert not Path("imported").exists()


def test_a_setting_may_not_take_the_name_of_an_option(parc):
    assert "Rename it" in parc("in.csv --pool pool.csv --method my_methods:Clashing", fails=True)
    with pytest.raises(ParcError, match="Rename it"):
        Classifier("my_methods:Clashing").fit(TEXTS, LABELS)


def test_a_hyperparameter_that_is_declared_once_reaches_both_ways_in(parc, retriever, monkeypatch):
    class WithSmoothing(RetrievalParams):
        label_smoothing: float = 0

    monkeypatch.setattr(METHODS["vote"], "Params", WithSmoothing)
    assert "label_smoothing" in Classifier().get_params()
    fitted = clone(Classifier("vote", retriever=retriever, label_smoothing=0.25)).fit(TEXTS, LABELS)
    assert fitted.fitted_.params.label_smoothing == 0.25
    parc("in.csv --pool pool.csv --method vote --label-smoothing 0.5 --save kept")
    assert Classifier.load("kept").label_smoothing == 0.5
    assert "no use for --label-smoothing" in parc("in.csv --pool pool.csv --label-smoothing 0.5")
