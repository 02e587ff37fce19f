"""A config, with what all of its experiments share."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from parc.config.grid import Grid
from parc.config.schema import Config
from parc.workflow import paths
from parc.workflow.planning.model_names import ModelNames
from parc.workflow.planning.sets import TaskSets
from parc.workflow.planning.versions import Versions
from parc.workflow.settings.base import Runtime, TrainedFolder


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

    def runtime(self, models: Iterable[str]) -> Runtime:
        """For a job that runs these models, so that defining another reruns nothing."""
        config = self.config
        trained = {name: self._trained_folder(name) for name in models if name in config.models}
        return Runtime(config.precision, config.device, paths.CACHE if config.cache else None, config.prefixes, trained)

    def folder_made_for(self, model: str) -> str | None:
        """The output of the rule that makes this model. None if no rule does."""
        if model in self.config.models:
            return paths.trained(model)
        return str(Path(model)) if paths.is_trained_model(model) else None

    @cached_property
    def model_names(self) -> ModelNames:
        grids = [grid for entries in self.config.experiments.values() for grid in entries if isinstance(grid, Grid)]
        in_grids = [model for grid in grids for key in ("models", "retrievers") for model in grid.given(key) or []]
        return ModelNames([*self.config.models, *in_grids])

    def _trained_folder(self, name: str) -> TrainedFolder:
        base: str | None = name
        while base in self.config.models:
            base = self.config.models[base].base_name
        return TrainedFolder(paths.trained(name), base)
