"""The shipped profile, on a real one-node Slurm that listens on loopback only."""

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
from project import ROOT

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
    project.run()
    local = project.table()
    shutil.rmtree(project.folder / "results")
    profile = yaml.safe_load((ROOT / "profiles/slurm/config.yaml").read_text())
    for rule in ("embed", "score", "fit"):
        profile["set-resources"][rule]["gpu"] = 0
    profile |= {
        "slurm-init-seconds-before-status-checks": 2,
        "slurm-status-command": "squeue",
        "slurm-no-account": True,
    }
    profile |= {"retries": 0, "seconds-between-status-checks": 1}
    (project.folder / "profile").mkdir()
    (project.folder / "profile/config.yaml").write_text(yaml.safe_dump(profile))
    project.where = ["--profile", "profile"]
    assert project.run().output.count("has been submitted with SLURM jobid") == 4
    assert project.table().equals(local)
