"""The waits that come before any work."""

import sys
import tempfile
from pathlib import Path

from benchmarks.harness import Data, timed_command
from parc.data.places import SHIPPED


def run(data: Data) -> None:
    snakemake = [sys.executable, "-m", "snakemake", "-s", SHIPPED / "Snakefile", "--cores", "8", "--resources", "gpu=1"]
    mirror = [f"mirror={data.mirror.resolve()}"] if data.mirror else []
    commands: dict[str, list[object]] = {
        "parc --help": [sys.executable, "-m", "parc", "--help"],
        "the demo, from an empty folder": snakemake,
        "the demo again, with nothing to do": snakemake,
        "a dry run of paper": [*snakemake, "--dry-run", "--config", "run=paper", *mirror],
    }
    print("\nStart-up, in seconds")
    with tempfile.TemporaryDirectory() as folder:
        for name, command in commands.items():
            print(f"  {name:38}{timed_command(command, Path(folder)).seconds:8.2f}", flush=True)
