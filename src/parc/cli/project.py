"""`parc init` and `parc run`: the workflow, from an installed package."""

import os
import sys
from pathlib import Path

from parc.errors import ParcError
from parc.storage.files import write_text
from parc.storage.places import SHIPPED


def start(folder: Path) -> None:
    config = folder / "config.yaml"
    if config.exists():
        raise ParcError(f"{config} exists already. Edit it, or choose another folder.")
    for name in ("config.schema.json", "profiles/slurm/config.yaml", "profiles/generic/config.yaml", "config.yaml"):
        if not (folder / name).exists():
            write_text(folder / name, (SHIPPED / name).read_text("utf-8"))
    print(f"Wrote {config}. In that folder, `parc run` builds the demo; edit the file to run your own task.")


def run_workflow(arguments: list[str]) -> None:
    def lacks(*options: str) -> bool:
        return not any(argument.startswith(options) for argument in arguments)

    defaults = []
    if lacks("--profile", "--executor", "-e"):
        if lacks("--cores", "-c", "--jobs", "-j"):
            defaults += ["--cores", "all"]
        if lacks("--res"):
            defaults += ["--resources", "gpu=1"]
    # The defaults go last, because a target after --resources would be swallowed by it.
    cut = arguments.index("--") if "--" in arguments else len(arguments)
    command = [
        "-m",
        "snakemake",
        "--snakefile",
        str(SHIPPED / "Snakefile"),
        *arguments[:cut],
        *defaults,
        *arguments[cut:],
    ]
    os.execv(sys.executable, [sys.executable, *command])
