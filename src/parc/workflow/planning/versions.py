"""The versions of the files, models and code that jobs depend on. Each is read once in a run."""

from pathlib import Path

from parc.models.hub import resolve
from parc.storage.checksums import checksum
from parc.storage.files import digest
from parc.storage.places import ENGLISH_WORDS, PACKAGE, READABILITY, RESOURCES, STATISTICS
from parc.storage.source_files import source_files

STAGES = PACKAGE / "workflow" / "stages"
# The shipped files that a module reads.
SHIPPED_DATA = {
    "datasets/languages.py": [RESOURCES / "languages.tsv"],
    "methods/linear/space.py": [STATISTICS],
    "methods/linear/confidence.py": [READABILITY],
    "methods/adaptation/lexicon.py": [ENGLISH_WORDS],
    "report/page.py": [*sorted(PACKAGE.glob("report/assets/*")), *sorted(RESOURCES.glob("published*"))],
}


class Versions:
    def __init__(self) -> None:
        self._files: dict[str, str] = {}
        self._models: dict[str, str] = {}
        self._stages: dict[str, str] = {}

    def of_file(self, path: str) -> str:
        if path not in self._files:
            self._files[path] = checksum(Path(path))
        return self._files[path]

    def of_model(self, name: str) -> str:
        if name not in self._models:
            self._models[name] = resolve(name).identity
        return self._models[name]

    def of_stage(self, stage: str) -> str:
        """A digest of the stage's module, of all modules of ours that it can import, and of their data."""
        if stage not in self._stages:
            files = source_files(STAGES / f"{stage}.py", PACKAGE.parent, "parc")
            self._stages[stage] = digest([self.of_file(str(path)) for path in [*files, *_data_of(files)]])
        return self._stages[stage]


def _data_of(modules: list[Path]) -> list[Path]:
    return [path for module, data in SHIPPED_DATA.items() if PACKAGE / module in modules for path in data]
