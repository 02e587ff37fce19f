"""`parc cache`: the caches' sizes, and pruning them."""

import re
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from rich.filesize import decimal

from parc.storage.places import user_cache
from parc.workflow.paths import CACHE

# A kind, a scope's digest, and a part, a checkpoint or what a killed writer left. Nothing else is ever deleted.
OURS = re.compile(r"\w+/[0-9a-f]{16}/(\w{32}\.parquet|[\w-]+\.[0-9a-f]{16}\.safetensors|\.\w{32}\.tmp)")
WRITING_SECONDS = 3600  # a younger temporary file may be a live job's


def show_caches(prune: bool, days: float) -> None:
    for folder in (user_cache(), Path(CACHE)):
        kept, freed = Counter[str](), 0
        for path in _files(folder):
            facts = path.stat()
            unused = time.time() - max(facts.st_atime, facts.st_mtime)
            if prune and unused >= max(86_400 * days, WRITING_SECONDS * (path.suffix == ".tmp")) - 1:
                path.unlink(missing_ok=True)
                freed += facts.st_size
            else:
                kept[path.parts[-3]] += facts.st_size
        print(f"{folder}: {decimal(kept.total())}{f', after freeing {decimal(freed)}' if prune else ''}")
        for kind, size in kept.most_common():
            print(f"  {kind:14}{decimal(size):>10}")


def _files(folder: Path) -> Iterator[Path]:
    return (path for path in sorted(folder.glob("*/*/*")) if OURS.fullmatch(path.relative_to(folder).as_posix()))
