"""Fetching models, from a loopback server that speaks the hub's protocol."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import huggingface_hub
import numpy as np
import oracle
import pytest
import tiny
from huggingface_hub import constants
from servers import serving

from parc.errors import ParcError
from parc.models.engine import Engine
from parc.models.hub import names, resolve
from parc.storage.cache import Cache, keys_of

FIRST, SECOND = "a" * 40, "b" * 40
PINNED = f"our/model@{FIRST}"
TEXTS = ["no signal", "the bill is wrong " * 30]


def hub(folder, refused=()):
    """`refused` holds the names of files that cannot be had for now."""
    files = {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
    files["pytorch_model.bin"] = b"a pickle"

    def reply(fields):
        path = fields["path"]
        commit = SECOND if SECOND in path or "refs/pr/45" in unquote(path) else FIRST
        if "our/gated" in path and "/api/" not in path:
            return 401, "", {"X-Error-Code": "GatedRepo"}
        if "our/model" not in path and "our/gated" not in path:
            return 404, "", {"X-Error-Code": "RepoNotFound"}
        if "refs/pr/46" in unquote(path):
            return 404, "", {"X-Error-Code": "RevisionNotFound"}
        if "/tree/" in path:
            listed = [
                {"type": "file", "path": name, "size": len(data), "oid": hashlib.sha1(data).hexdigest()}
                for name, data in files.items()
            ]
            return 200, json.dumps(listed)
        if path.startswith("/api/"):
            return 200, json.dumps(
                {"id": "our/model", "sha": commit, "siblings": [{"rfilename": name} for name in files]}
            )
        name = path.split("/", 5)[5]
        if name not in files:
            return 404, "", {"X-Error-Code": "EntryNotFound", "X-Repo-Commit": commit}
        if name in refused and fields["headers"].get("Accept-Encoding") != "identity":  # the file, not its size
            return 400, ""
        data = files[name]
        return 200, data, {"X-Repo-Commit": commit, "ETag": hashlib.sha1(data).hexdigest(), "Content-Length": len(data)}

    return serving(reply)


@pytest.fixture
def connect(tmp_path, monkeypatch):
    """Gives this process an empty model cache, and points it at a server, or with None takes it offline."""

    def to(server):
        names._pinned.cache_clear()
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", server is None)
        if server:
            monkeypatch.setattr(constants, "ENDPOINT", server.url.rstrip("/"))
            template = server.url + "{repo_id}/resolve/{revision}/{filename}"
            monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)

    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    to(None)
    yield to
    names._pinned.cache_clear()


@pytest.fixture(scope="module")
def dense(tmp_path_factory):
    return tiny.save_retriever(tmp_path_factory.mktemp("dense"), "bert", "cls", dense=True)


def copy_into_cache(folder, tmp_path):
    return shutil.copytree(folder, tmp_path / "hub/models--our--model/snapshots" / FIRST)


def assert_embeds_as(folder, engine, name=PINNED):
    np.testing.assert_allclose(engine.embed(name, TEXTS), oracle.embeddings(folder, TEXTS), atol=1e-4)


def embed(name, server, tmp_path):
    code = "import pathlib, sys; from parc.errors import reported; from parc.models.engine import Engine\n"
    code += "with reported(): e = Engine(pathlib.Path(sys.argv[2])); e.embed(sys.argv[1], ['a'])\n"
    code += "print(e.counts['embeddings computed'])"
    environment = os.environ | {"HF_ENDPOINT": server.url.rstrip("/"), "HF_HUB_CACHE": str(tmp_path / "hub")}
    return subprocess.run([sys.executable, "-c", code, name, tmp_path], env=environment, capture_output=True, text=True)


def test_a_model_is_announced_fetched_once_and_cached_by_revision(tmp_path, retriever):
    with hub(retriever) as server:
        first = embed("our/model", server, tmp_path)
        assert first.stdout == "1\n" and "Downloading our/model" in first.stderr and " MB" in first.stderr
        assert not any("pytorch_model" in request["path"] for request in server.requests)
        server.requests.clear()
        assert embed(f"our/model@{FIRST}", server, tmp_path).stdout == "0\n" and not server.requests
        assert embed(f"our/model@{SECOND}", server, tmp_path).stdout == "1\n"
        weights = next(tmp_path.glob(f"hub/*/snapshots/{SECOND}/model.safetensors"))
        whole = weights.read_bytes()
        weights.write_bytes(whole[:-4] + b"oops")
        shutil.rmtree(tmp_path / "embeddings")
        assert "is damaged" in embed(f"our/model@{SECOND}", server, tmp_path).stderr and weights.read_bytes() == whole
        missing = embed("our/typo", server, tmp_path).stderr
    assert "error: Cannot get the model 'our/typo'" in missing and "Traceback" not in missing


def test_after_fetch_a_run_needs_no_network(project, retriever):
    project.grid |= {"methods": ["vote"], "retrievers": ["our/model"]}
    with hub(retriever) as server:
        project.environment = {"HF_ENDPOINT": server.url.rstrip("/"), "HF_HUB_CACHE": str(project.folder / "hub")}
        assert project.run("--", "fetch", target=None).jobs == {"prepare": 2, "fetch": 1}
        server.requests.clear()
        assert project.run(target="report.html").computed("embeddings") == 10 and not server.requests


@pytest.mark.parametrize("name", ["modules.json", "sentence_bert_config.json", "2_Dense/model.safetensors"])
def test_a_broken_download_is_an_error_until_it_is_completed(tmp_path, connect, dense, name):
    refused = [name]
    with hub(dense, refused) as server:
        for connection in (server, None):
            connect(connection)
            with pytest.raises(ParcError, match="Cannot get the model.*the copy here lacks"):
                Engine(tmp_path, "fp32").embed(PINNED, TEXTS)
        assert not (tmp_path / "embeddings").exists()
        refused.clear()
        connect(server)
        assert_embeds_as(dense, Engine(tmp_path, "fp32"))


@pytest.mark.parametrize(
    "name",
    ["modules.json", "sentence_bert_config.json", "1_Pooling/config.json", "2_Dense/model.safetensors"]
    + ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"],
)
def test_offline_a_part_of_another_programs_copy_is_refused(tmp_path, connect, dense, name):
    (copy_into_cache(dense, tmp_path) / name).unlink()
    with pytest.raises(ParcError, match=f"lacks {name}"):
        Engine(None).embed(PINNED, TEXTS)


def test_offline_what_transformers_fetches_of_a_sentence_encoder_is_refused(connect, dense):
    with hub(dense) as server:
        connect(server)
        for name in ("config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"):
            huggingface_hub.hf_hub_download("our/model", name)
    connect(None)
    with pytest.raises(ParcError, match="lacks modules.json"):
        Engine(None).embed("our/model", TEXTS)


@pytest.mark.parametrize("model", ["dense", "bert"])
def test_offline_another_programs_whole_copy_is_used(request, tmp_path, connect, model):
    folder = request.getfixturevalue(model)
    copy_into_cache(folder, tmp_path)
    assert_embeds_as(folder, Engine(None, "fp32"))


@pytest.mark.parametrize("whole_repository", [True, False])
def test_offline_a_bare_encoder_is_used_if_the_hub_has_said_that_it_has_no_modules(tmp_path, connect, whole_repository):
    folder = tiny.save_model(tmp_path / "bare", auto="AutoModel")
    with hub(folder) as server:
        connect(server)
        if whole_repository:
            huggingface_hub.snapshot_download("our/model")
        else:
            for path in Path(folder).iterdir():
                huggingface_hub.hf_hub_download("our/model", path.name)
            with pytest.raises(huggingface_hub.errors.EntryNotFoundError):
                huggingface_hub.hf_hub_download("our/model", "modules.json")
    connect(None)
    assert_embeds_as(folder, Engine(None, "fp32"), "our/model")


def test_a_download_without_weights_must_be_whole_too_and_serves_only_the_tokenizer(connect, dense):
    refused = ["tokenizer.json"]
    with hub(dense, refused) as server:
        connect(server)
        with pytest.raises(ParcError, match="lacks.* tokenizer.json"):
            replace(resolve(PINNED), weightless=True).settings()
        refused.clear()
        replace(resolve(PINNED), weightless=True).settings()
    connect(None)
    assert replace(resolve(PINNED), weightless=True).settings()["model_type"] == "bert"
    with pytest.raises(ParcError, match="lacks.* model.safetensors"):
        Engine(None).embed(PINNED, TEXTS)


@pytest.mark.parametrize("lacking", [None, "modules.json", "sentence_bert_config.json"])
def test_vectors_from_before_the_download_was_complete_are_served_only_if_right(tmp_path, connect, dense, lacking):
    partial = shutil.copytree(dense, tmp_path / "partial")
    if lacking:
        (partial / lacking).unlink()
    vectors = Engine(None, "fp32").embed(str(partial), TEXTS)
    Cache(tmp_path, "embeddings", [PINNED, "fp32", 1]).offer(keys_of(text.encode() for text in TEXTS), vectors)
    os.utime(next(tmp_path.glob("embeddings/*/*.parquet")), (1, 1))
    with hub(dense) as server:
        connect(server)
        assert_embeds_as(dense, engine := Engine(tmp_path, "fp32"))
    assert engine.counts["embeddings computed"] == (2 if lacking else 0)
    later = Engine(tmp_path, "fp32")
    later.encoder = None  # it must not be loaded again
    assert_embeds_as(dense, later)


def test_a_pull_request_is_a_revision(connect, dense):
    with hub(dense) as server:
        connect(server)
        assert_embeds_as(dense, Engine(None, "fp32"), "our/model@refs/pr/45")
        with pytest.raises(ParcError, match="refs/pr/46.*no such revision"):
            resolve("our/model@refs/pr/46")
    connect(None)
    assert resolve("our/model@refs/pr/45").revision == SECOND


@pytest.mark.parametrize("name", ["our/own/model", "./model@main", r"C:\models\ours"])
def test_a_path_is_not_looked_for_on_the_hub(connect, name):
    with pytest.raises(ParcError, match="folder .* does not exist"):
        resolve(name)


@pytest.mark.parametrize("name", ["our/gated", f"our/gated@{FIRST}"])
def test_a_gated_model_asks_for_a_token(connect, dense, name):
    with hub(dense) as server:
        connect(server)
        with pytest.raises(ParcError, match="It is gated.*HF_TOKEN"):
            Engine(None).embed(name, TEXTS)


@pytest.mark.parametrize(
    "variable, value, place",
    [("HUGGINGFACE_HUB_CACHE", "$PLACE/old", "old"), ("HF_HOME", "$PLACE/home", "home/hub")],
)
def test_the_model_cache_is_where_the_client_has_it_and_reading_it_is_quick(tmp_path, dense, variable, value, place):
    code = "import sys; from parc.models.hub import resolve; print(resolve('our/model').folder)\n"
    code += "print(any(name in sys.modules for name in ('torch', 'huggingface_hub.file_download')))"
    environment = {name: one for name, one in os.environ.items() if not name.endswith("HUB_CACHE")}
    with hub(dense) as server:
        environment |= {"HF_ENDPOINT": server.url.rstrip("/"), "PLACE": str(tmp_path), variable: value}
        subprocess.run([sys.executable, "-c", code], env=environment, check=True, capture_output=True)
        server.requests.clear()
        printed = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert printed.splitlines() == [str(tmp_path / place / "models--our--model/snapshots" / FIRST), "False"]
    assert not server.requests
