"""The shipped profiles: on a real one-node Slurm that listens on loopback only, and on a stand-in for qsub."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml
from project import ROOT, TEST, write_csv

CONFIG = """ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=8 RealMemory=16000
PartitionName=main Nodes={host} Default=YES State=UP
"""
QSUB = """#!/bin/bash
echo "$@" >> asked
bash "${@: -1}" > /dev/null 2>&1
echo $$
"""


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        return one.getsockname()[1], other.getsockname()[1]


def wait_for(ready):
    deadline = time.monotonic() + 60
    while not ready():
        assert time.monotonic() < deadline, "Slurm did not start"
        time.sleep(0.3)


@pytest.fixture
def slurm(monkeypatch):
    if not all(map(shutil.which, ["munged", "slurmctld", "slurmd", "sbatch"])) or os.geteuid():
        pytest.skip("needs root, and Debian's munge, slurmctld, slurmd and slurm-client")
    with ExitStack() as stack:

        def start(*command):
            daemon = stack.enter_context(
                subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            )
            stack.callback(daemon.terminate)

        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "munge.key").write_bytes(os.urandom(128))
        (folder / "munge.key").chmod(0o600)
        host = socket.gethostname().split(".")[0]
        (folder / "slurm.conf").write_text(CONFIG.format(host=host, ports=free_ports(), folder=folder))
        monkeypatch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        # Snakemake's plugin drops SLURM_CONF from a job's environment, and srun must not look for another cluster.
        (folder / "srun").write_text(f'#!/bin/sh\nSLURM_CONF={folder}/slurm.conf exec {shutil.which("srun")} "$@"\n')
        (folder / "srun").chmod(0o755)
        monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
        files = [f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed")]
        start("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        wait_for((folder / "munge.socket").exists)
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_for(lambda: subprocess.run(["sinfo", "-h", "-o", "%t"], capture_output=True).stdout.strip() == b"idle")
        yield


def test_a_cluster_run_gives_a_local_runs_metrics(project, slurm):
    project.config |= {"request_gpus": False, "shard_size": 7}
    write_csv(project.folder / "sw.csv", [(f"{text} {at}", label) for at in range(3) for text, label in TEST["sw"]])
    project.run()
    local = project.table()
    shutil.rmtree(project.folder / "results")
    project.where = [
        "--profile",
        str(ROOT / "profiles/slurm"),
        "--slurm-status-command",
        "squeue",
        "--slurm-no-account",
    ]
    project.where += ["--slurm-init-seconds-before-status-checks", "2", "--seconds-between-status-checks", "1"]
    # Three shards to embed and two to score, and the two retrievals as one.
    assert project.run("--retries", "0").output.count("has been submitted with SLURM jobid") == 6
    assert project.table().equals(local)


def test_the_generic_profile_submits_with_each_rules_needs(project, monkeypatch):
    (qsub := project.folder / "qsub").write_text(QSUB)
    qsub.chmod(0o755)
    monkeypatch.setenv("PATH", str(project.folder), prepend=os.pathsep)
    project.where = ["--profile", str(ROOT / "profiles/generic"), "--seconds-between-status-checks", "1"]
    project.run("--retries", "0")
    asked = (project.folder / "asked").read_text()
    assert asked.count("ncpus=4:mem=8000mb:ngpus=1 -l walltime=1800") == 2 and asked.count("ngpus=0") == 1
    assert project.table()["n"][0] == len(TEST["sw"])


def test_the_profiles_ask_for_the_same():
    slurm, generic = (
        yaml.safe_load((ROOT / f"profiles/{one}/config.yaml").read_text()) for one in ("slurm", "generic")
    )
    assert all(slurm[key] == generic[key] for key in ("set-resources", "set-threads", "groups", "retries"))
