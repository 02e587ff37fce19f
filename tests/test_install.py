"""PARC installed in a new environment outside the checkout. Its dependencies are borrowed from this one."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import polars as pl
import pytest
import yaml
from project import ROOT

EXAMPLES = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/extending.md").read_text(), re.S | re.M)


def call(*command, **options):
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, env=clean, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)
    assert done.returncode == 0, done.stdout[-4000:]
    return done.stdout


def install(folder, source):
    if not folder.exists():
        venv.create(folder)
        (next(folder.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    python = folder / "bin/python"
    call(python, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--no-compile", "-I", source)
    assert call(python, "-c", "import parc; print(parc.__file__)").startswith(str(folder))
    return folder / "bin/parc"


@pytest.fixture
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("source") / "parc"
    shutil.copytree(ROOT, folder, ignore=shutil.ignore_patterns(".*", "results", "__pycache__", "dist"))
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for step in (["init"], ["add", "."], [*author, "commit", "-m", "all"]):
        call("git", *step, cwd=folder)
    return folder


def test_a_wheel_and_a_git_url_do_the_same_work_and_reinstalling_reruns_nothing(project, repository, retriever):
    elsewhere, here = repository.parent, {"cwd": project.folder}
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--no-build-isolation", "-w", elsewhere, repository)
    (wheel,) = elsewhere.glob("*.whl")
    parc = install(elsewhere / "one", wheel)
    call(parc, "init", project.folder)
    config = project.folder / "config.yaml"
    config.write_text(yaml.safe_dump(yaml.safe_load(config.read_text()) | project.config))
    call(parc, "run", **here)
    assert project.path("report.html").exists() and (project.folder / "profiles/slurm/config.yaml").exists()
    assert "Nothing to be done" in call(install(elsewhere / "one", wheel), "run", **here)

    other = install(elsewhere / "with a space", f"git+file://{repository}")
    assert "Nothing to be done" in call(other, "run", **here)
    classify = ["classify", "sw.csv", "--pool", "pool.csv", "--retriever", retriever, "-o", "out.csv"]
    assert all("Labelled 3 rows" in call(one, *classify, **here) for one in (parc, other))
    call(other, "init", elsewhere / "new")

    shutil.rmtree(project.folder / "results/neighbours")
    (project.folder / "Snakefile").write_text(EXAMPLES[1])
    hubs = f"hubs/mine/tickets/sw/{Path(retriever).name}.tsv"
    call(parc.with_name("python"), "-m", "snakemake", hubs, "--cores", "2", **here)
    assert pl.read_csv(project.folder / hubs, separator="\t")["count"].sum() == 3 * 3
