"""`parc cache`: the caches' sizes, and pruning them."""

import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from rich.filesize import decimal

from parc.storage.label_records import FILE as RECORD
from parc.storage.places import user_cache
from parc.workflow.paths import CACHE, RESULTS
lazy from parc.workflow.snakemake_internals import is_running
lazy from parc.workflow.unreachable import delete_output, unreachable_outputs

# A kind, a digest, and a part, a checkpoint, a record or what a killed writer left. Nothing else is ever deleted.
OURS = re.compile(r"\w+/[0-9a-f]{16}/(\w{32}\.parquet|[\w-]+\.[0-9a-f]{16}\.safetensors|record\.json|\.\w{32}\.tmp)")
WRITING_SECONDS = 3600  # a younger temporary file may be a live job's
SECONDS_A_DAY = 86_400
CLOCK_SLACK = 1  # second, by which a file's time may lie ahead


def show_caches(prune: bool, days: float, configfile: Path | None) -> None:
    if Path(RESULTS).is_dir():
        _show_unreachable(prune, days, configfile)
    for folder in (user_cache(), Path(CACHE)):
        kept = Counter[str]()
        freed = 0
        for path in _files(folder):
            size = path.stat().st_size
            is_also_an_output = path.stat().st_nlink > 1
            if prune and _is_old(path, days):
                path.unlink(missing_ok=True)
                if path.name == RECORD:  # each has a folder of its own
                    with suppress(OSError):
                        path.parent.rmdir()
                if not is_also_an_output:
                    freed += size
            else:
                kept[path.parts[-3]] += size
        note = f", after freeing {decimal(freed)}" if prune else ""
        print(f"{folder}: {decimal(kept.total())}{note}")
        for kind, size in kept.most_common():
            print(f"  {kind:14}{decimal(size):>10}")


def _show_unreachable(prune: bool, days: float, configfile: Path | None) -> None:
    if configfile is None and Path("config.yaml").exists():
        configfile = Path("config.yaml")
    outputs = unreachable_outputs(configfile)
    if prune:
        outputs = [path for path in outputs if _is_old(path, days)]
    if not outputs:
        return
    size = decimal(sum(path.stat().st_size for path in outputs))
    found = f"{len(outputs):,} outputs that no experiment uses, of {size}"
    if not prune:
        print(f"{RESULTS}: {found}")
    elif is_running():
        print(f"{RESULTS}: a run is live here, so its outputs stay")
    else:
        for path in outputs:
            delete_output(path)
        print(f"{RESULTS}: deleted {found}")


def _is_old(path: Path, days: float) -> bool:
    status = path.stat()
    unused = time.time() - max(status.st_atime, status.st_mtime)
    if path.suffix == ".tmp" and unused < WRITING_SECONDS:
        return False
    return unused + CLOCK_SLACK >= days * SECONDS_A_DAY


def _files(folder: Path) -> Iterator[Path]:
    return (path for path in sorted(folder.glob("*/*/*")) if OURS.fullmatch(path.relative_to(folder).as_posix()))
