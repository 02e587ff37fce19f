import argparse
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

from parc.models.hardware import detect

BENCHMARKS = [
    *("scoring", "avx2", "host", "grid", "embedding", "search", "probe", "training", "adaptation"),
    *("precision", "int8", "startup", "streaming", "scale", "overhead", "review", "teaching", "summary"),
    *(
        "codebook",
        "other",
        "long_texts",
        "checked",
        "tagging",
        "alignment",
        "nli",
        "fast",
        "collecting",
        "trainer_seeds",
    ),
]

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks", description="Time PARC beside its peers.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(BENCHMARKS)}; by default all")
    parser.add_argument("--mirror", type=Path, help="local copies of the public data sets")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {unknown.pop()!r}")
    os.environ.update(TRANSFORMERS_VERBOSITY="error", HF_HUB_DISABLE_PROGRESS_BARS="1", PYTHONUNBUFFERED="1")
    if options.mirror:
        os.environ["PARC_BENCHMARK_MIRROR"] = str(options.mirror.resolve())
    print(f"{detect().name}, {os.cpu_count()} cores, {detect().precision}, torch {version('torch')}", flush=True)
    # A process each, so that none starts with another's memory.
    runs = [[sys.executable, "-c", f"from benchmarks.{name} import run; run()"] for name in options.names or BENCHMARKS]
    sys.exit(max(abs(subprocess.run(command).returncode) for command in runs))
