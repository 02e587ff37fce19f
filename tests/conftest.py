import gc
import logging
import os
import sys

import pytest

os.environ["OMP_NUM_THREADS"] = "1"  # tests run side by side

import tiny  # noqa: E402
from project import POOL, TEST, Project, write_csv  # noqa: E402

from parc.cli import main  # noqa: E402

# Those that take longest start first, so that no worker is left with one at the end.
SLOW_FILES = [
    *("test_readme.py", "test_workflow.py", "test_reruns.py", "test_faults.py", "test_slurm.py", "test_codebook.py"),
    *("test_targets.py", "test_install.py", "test_released_project.py", "test_live_runs.py", "test_report_workflow.py"),
]


def pytest_collection_modifyitems(items):
    places = {name: place for place, name in enumerate(SLOW_FILES)}
    items.sort(key=lambda item: places.get(item.path.name, len(places)))


def pytest_collection_finish():
    """What the imports made is no garbage, and looking through it takes a quarter of a second each time."""
    gc.collect()
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    return tiny.save_model(tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="session")
def xlmr(tmp_path_factory):
    return tiny.save_model(tmp_path_factory.mktemp("xlmr"), "xlm-roberta")


@pytest.fixture(scope="session")
def retriever(tmp_path_factory):
    return tiny.save_retriever(tmp_path_factory.mktemp("retriever"))


@pytest.fixture(scope="session")
def nli_model(tmp_path_factory):
    return tiny.save_nli_model(tmp_path_factory.mktemp("nli"))


@pytest.fixture
def project(tmp_path, bert, retriever):
    return Project(tmp_path, bert, retriever)


@pytest.fixture
def parc(tmp_path, monkeypatch, capfd, retriever):
    """Run `parc classify` in a folder that has pool.csv and in.csv. Returns what it printed."""
    monkeypatch.chdir(tmp_path)
    write_csv(tmp_path / "pool.csv", POOL)
    write_csv(tmp_path / "in.csv", [(text,) for text, _ in TEST["sw"]], ["text"])

    def run(line, *more, fails=False):
        small = [] if "--load" in line or "--retriever" in line else ["--retriever", retriever]
        monkeypatch.setattr(sys, "argv", ["parc", "classify", *line.split(), *more, *small, "--precision", "fp32"])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = "".join(capfd.readouterr())
        assert bool(stop.value.code) == fails, printed
        return printed

    yield run
    logging.getLogger("parc").handlers.clear()


@pytest.fixture(autouse=True)
def own_cache(request, tmp_path, tmp_path_factory, monkeypatch):
    """Our cache goes to the test's folder, and downloaded models stay where they are. Real models' tests share one."""
    if request.node.get_closest_marker("real"):
        tmp_path = tmp_path_factory.getbasetemp()
    shared = os.path.expanduser(os.environ.get("XDG_CACHE_HOME", "~/.cache"))  # noqa: PTH111
    monkeypatch.setenv("HF_HOME", os.environ.get("HF_HOME", f"{shared}/huggingface"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user cache"))
