"""Fetching models, from a loopback server that speaks the hub's protocol."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

from servers import serving

FIRST, SECOND = "a" * 40, "b" * 40


def hub(folder):
    files = {str(path.relative_to(folder)): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
    files["pytorch_model.bin"] = b"a pickle"

    def reply(fields):
        path = fields["path"]
        commit = SECOND if SECOND in path else FIRST
        if "our/model" not in path:
            return 404, "", {"X-Error-Code": "RepoNotFound"}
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
        data = files[path.split("/", 5)[5]]
        return 200, data, {"X-Repo-Commit": commit, "ETag": hashlib.sha1(data).hexdigest(), "Content-Length": len(data)}

    return serving(reply)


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
