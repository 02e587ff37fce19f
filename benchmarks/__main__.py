import argparse
import os
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from benchmarks.harness import Data
from parc.models.hardware import detect

BENCHMARKS = ["scoring", "embedding", "streaming", "startup"]

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks", description="Time PARC beside its peers.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}; by default all")
    parser.add_argument("--mirror", type=Path, help="local copies of the public data sets")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {unknown.pop()!r}")
    os.environ.update(TRANSFORMERS_VERBOSITY="error", HF_HUB_DISABLE_PROGRESS_BARS="1")
    print(f"{detect().name}, {os.cpu_count()} cores, {detect().precision}, torch {version('torch')}")
    for name in options.names or BENCHMARKS:
        import_module(f"benchmarks.{name}").run(Data(options.mirror))
