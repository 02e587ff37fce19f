import os

import pytest

os.environ["OMP_NUM_THREADS"] = "1"  # tests run side by side

import tiny  # noqa: E402
from project import Project  # noqa: E402


@pytest.fixture(scope="session")
def bert(tmp_path_factory):
    return tiny.save_model(tmp_path_factory.mktemp("bert"))


@pytest.fixture(scope="session")
def xlmr(tmp_path_factory):
    return tiny.save_model(tmp_path_factory.mktemp("xlmr"), "xlm-roberta")


@pytest.fixture(scope="session")
def retriever(tmp_path_factory):
    return tiny.save_retriever(tmp_path_factory.mktemp("retriever"))


@pytest.fixture
def project(tmp_path, bert, retriever):
    return Project(tmp_path, bert, retriever)


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """Our cache goes to the test's folder, and downloaded models stay where they are."""
    shared = os.path.expanduser(os.environ.get("XDG_CACHE_HOME", "~/.cache"))  # noqa: PTH111
    monkeypatch.setenv("HF_HOME", os.environ.get("HF_HOME", f"{shared}/huggingface"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "user cache"))
