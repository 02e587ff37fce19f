"""Time and peak memory of `parc classify` as the input grows, with a tiny random encoder and an empty cache."""

import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import Data, timed_command
from parc.data.places import RESOURCES, SHIPPED

SIZES = (10_000, 1_000_000)


def run(_: Data) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        make = "import pathlib, sys, tiny; tiny.save_retriever(pathlib.Path(sys.argv[1]))"
        subprocess.run([sys.executable, "-c", make, folder / "model"], cwd=SHIPPED / "tests", check=True)
        print(f"\nStreaming\n  {'rows':>10}{'seconds':>9}{'peak MB':>9}{'rows out':>10}")
        for size in SIZES:
            with (folder / "in.csv").open("w") as file:
                file.write("id,text\n")
                file.writelines(f"{row},it was {row}\n" for row in range(size))
            command = [sys.executable, "-m", "parc", "classify", "in.csv", "-o", "out.csv", "--retriever", "model"]
            timing = timed_command(
                [*command, "--pool", RESOURCES / "demo/topic/pool.csv"], folder, XDG_CACHE_HOME=f"{name}/{size}"
            )
            with (folder / "out.csv").open() as file:
                print(
                    f"  {size:10}{timing.seconds:9.1f}{timing.megabytes:9.0f}{sum(1 for _ in file) - 1:10}", flush=True
                )
