"""A config, with what all of its experiments share."""

from functools import cached_property
from pathlib import Path

from parc.config.grid import Grid
from parc.config.schema import Config
from parc.workflow import paths
from parc.workflow.planning.model_names import ModelNames
from parc.workflow.planning.sets import TaskSets
from parc.workflow.planning.versions import Versions
from parc.workflow.settings import Runtime


def method_folders(config_folder: Path) -> list[Path]:
    """Where a user's own methods are looked for."""
    return [config_folder, Path.cwd()]


class Project:
    def __init__(self, config: Config, folder: Path) -> None:
        """`folder` is the one that holds the config."""
        self.config = config
        self.folder = folder
        self.versions = Versions()
        self._sets: dict[str, TaskSets] = {}

    def sets(self, task: str) -> TaskSets:
        if task not in self._sets:
            self._sets[task] = TaskSets(self.config, task, self.versions)
        return self._sets[task]

    def originals(self) -> dict[str, str]:
        """For each set planned so far that we translate, the English rows."""
        return {path: english for sets in self._sets.values() for path, english in sets.originals().items()}

    @property
    def translations(self) -> Path:
        if self.config.translations:
            return Path(self.config.translations).expanduser()
        return self.folder / "translations"

    @property
    def runtime(self) -> Runtime:
        config = self.config
        return Runtime(config.precision, config.device, paths.CACHE if config.cache else None, config.prefixes)

    @cached_property
    def model_names(self) -> ModelNames:
        grids = [grid for entries in self.config.experiments.values() for grid in entries if isinstance(grid, Grid)]
        return ModelNames(
            model for grid in grids for key in ("models", "retrievers") for model in grid.given(key) or []
        )
