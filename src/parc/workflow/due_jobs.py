"""The jobs that a run would start, as Snakemake's dry run lists them."""

import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from parc.errors import ParcError
from parc.workflow import SNAKEFILE, paths
from parc.workflow.stamps import Stamp, read_stamp

LISTED_JOB = re.compile(rf"^ +input: (?:.*, )?({paths.STAMPS}/\S+\.json)\n(?: +output: (.*)\n)?", re.MULTILINE)


@dataclass(frozen=True)
class DueJob:
    stamp_path: Path
    stamp: Stamp[dict]
    outputs: list[str]


def due_jobs(arguments: Sequence[str]) -> list[DueJob]:
    """Each comes after those that it needs. The arguments are Snakemake's."""
    command = [sys.executable, "-m", "snakemake", "--dry-run", "--snakefile", SNAKEFILE, "--nocolor", *arguments]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, encoding="utf-8")
    if done.returncode:
        raise ParcError(done.stdout.strip().rpartition("error: ")[2])
    return [
        DueJob(Path(stamp), read_stamp(Path(stamp), dict), outputs.split(", ") if outputs else [])
        for stamp, outputs in LISTED_JOB.findall(done.stdout)
    ]
