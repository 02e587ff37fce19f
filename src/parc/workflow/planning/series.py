"""From a grid to its series: each a method with one choice of its settings, to be run on every language."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

from parc.analysis.metrics import CELL
from parc.config.grid import Grid
from parc.config.load import suggest
from parc.config.schema import Config
from parc.datasets.languages import ENGLISH, canonical_code
from parc.errors import ParcError
from parc.methods.base import Method, Needs
from parc.methods.core import check_kind, check_takes_other
from parc.methods.linear.adaptive import AutoParams
from parc.methods.registry import method_named
from parc.params import Params
from parc.storage.files import canonical
from parc.tasks.kinds import task_from
from parc.workflow import paths
from parc.workflow.planning.sets import TaskSets
from parc.workflow.settings.base import Axes


@dataclass(frozen=True, eq=False)
class Series:
    task: str
    method: Method[Any]
    params: Params
    pattern: str | None  # its name in the task; the params hold its template
    source: str | None = None
    silver: tuple[str, ...] = ()  # the languages whose pools or dictionaries are learnt from too

    @cached_property
    def needs(self) -> Needs:
        return self.method.needs(self.params)

    @cached_property
    def axes(self) -> Axes:
        """Its columns in the results."""
        left_out = self.params.unused() | self._switched_off
        used = [name for name in self.params.axes() if name not in left_out]
        axes: Axes = {"task": self.task, "method": self.method.name}
        axes |= {name: _as_cell(getattr(self.params, name)) for name in used}
        if "pattern" in used:
            axes["pattern"] = self.pattern
        axes |= {"source": self.source, "silver": ",".join(self.silver) or None}
        return {axis: value for axis, value in axes.items() if value is not None}

    @cached_property
    def key(self) -> str:
        return canonical(self.axes)

    @cached_property
    def sweep_key(self) -> str:
        """The same for series that differ only in k."""
        return canonical(self.axes | {"k": None})

    @cached_property
    def off_default(self) -> Axes:
        """The settings that could tell its files from another series'."""
        axes = {axis: value for axis, value in self.axes.items() if axis not in ("task", "method")}
        defaults = {name: self.params.grid_default(name) for name in self.params.axes()}
        return {axis: value for axis, value in axes.items() if value != defaults.get(axis)}

    @property
    def method_in_paths(self) -> str:
        return paths.slug(self.method.name.replace(":", "."))

    @property
    def has_student(self) -> bool:
        return _asks_for_student(self.params)

    @property
    def _switched_off(self) -> set[str]:
        """A switch that only grids have, such as `codebook`, adds no column to the results while it is off."""
        only_in_grid = set(self.params.axes()) - set(self.params.options())
        return {name for name in only_in_grid if getattr(self.params, name) is False}

    def is_aligned_for(self, language: str) -> bool:
        """Whether that language's embeddings are rotated onto the pool's."""
        is_foreign = self.source is not None and canonical_code(language) != canonical_code(self.source)
        return is_foreign and self.axes.get("alignment") == "procrustes"


def languages_of(grid: Grid, sets: TaskSets) -> list[str]:
    return sets.origins.test_languages if grid.languages is None else grid.languages


def sources_of(grid: Grid, sets: TaskSets) -> list[str]:
    if grid.sources is not None:
        return grid.sources
    default = sets.origins.default_source
    return [default] if default else []


def series_of(grid: Grid, sets: TaskSets, name: str) -> Iterator[Series]:
    """Those of one method. A setting that makes no difference to it gives the same series again."""
    method = method_named(name, sets.task.kind)
    _check_fit_for_task(method, sets)
    axes = sorted(method.Params.axes(), key=_position)
    for values in product(*(_values(grid, sets, method.Params, axis) for axis in axes)):
        chosen = dict(zip(axes, values, strict=True))
        params = _params(method, chosen, sets)
        if _asks_for_student(params) and sets.settings.pair:
            raise ParcError(f"a student cannot learn how two texts relate, so `fast` is not for {sets.name!r}.")
        needs = method.needs(params)
        silver = _silver(grid, sets, name, needs)
        for source in _sources(grid, sets, name, needs):
            _check_bilingual_models(sets.config, name, params, needs, source)
            yield Series(sets.name, method, params, chosen.get("pattern"), source, silver)


def _asks_for_student(params: Params) -> bool:
    """A user's own method may mean something else by `fast`."""
    return isinstance(params, AutoParams) and params.fast


def _check_fit_for_task(method: Method[Any], sets: TaskSets) -> None:
    settings = sets.settings
    try:
        check_kind(method, task_from(settings))
        if settings.other is not None:
            check_takes_other(method, settings.pair)
    except ParcError as error:
        raise ParcError(f"tasks.{sets.name}: {error}") from None


def _check_bilingual_models(config: Config, method: str, params: Any, needs: Needs, source: str | None) -> None:
    """What is learnt with the first language's model has to hold for the second's."""
    for name in needs.models:
        is_folder = Path(name).parent.as_posix() == paths.TRAINED
        model = config.models.get(Path(name).name if is_folder else name)
        if model is None or not model.second_text:
            continue
        if is_folder:
            raise ParcError(f"{name} holds a model for each language. Name it as {Path(name).name}, to use both.")
        if method != "finetune" or canonical_code(source or "") != ENGLISH:
            raise ParcError(f"{name} has a model for each language, and only finetune on an English pool uses both.")
        if params.freeze < model.separate_blocks:
            raise ParcError(f"{name} has blocks for each language. Raise `freeze` to {model.separate_blocks} or more.")


def _position(axis: str) -> int:
    return CELL.names().index(axis) if axis in CELL else len(CELL)


def _values(grid: Grid, sets: TaskSets, params: type[Params], axis: str) -> list[Any]:
    if axis != "pattern":
        values = grid.values_of(params, axis)
        return sorted(values) if axis == "k" else values
    for pattern in grid.patterns or []:
        if pattern not in sets.patterns:
            raise ParcError(f"the task {sets.name!r} has no pattern {pattern!r}.{suggest(pattern, sets.patterns)}")
    return grid.patterns or list(sets.patterns)


def _params(method: Method[Any], chosen: dict[str, Any], sets: TaskSets) -> Params:
    chosen = chosen | {"of_pairs": sets.settings.pair}
    if pattern := chosen.get("pattern"):
        chosen = chosen | {"pattern": sets.patterns[pattern].template, "verbalizer": sets.words(pattern)}
    try:
        params = method.Params.checked(chosen)
    except ParcError as error:
        raise ParcError(f"the method {method.name}: {error}") from None
    unused = params.unused()
    return method.Params.checked({name: value for name, value in chosen.items() if name not in unused})


def _sources(grid: Grid, sets: TaskSets, method: str, needs: Needs) -> list[str | None]:
    wanted = sources_of(grid, sets)
    if needs.pool == "none" or (needs.pool == "optional" and not wanted):
        return [None]
    present = [source for source in wanted if sets.origins.has_pool(source)]
    if not present:
        pool = f"a pool in {' or '.join(wanted)}" if wanted else "a pool"
        raise ParcError(f"the method {method} needs {pool}, and the task {sets.name!r} has none. Add it under `pool`.")
    if needs.pool == "labelled":
        for source in present:
            sets.require_labels(source)
    return [*present]


def _silver(grid: Grid, sets: TaskSets, method: str, needs: Needs) -> tuple[str, ...]:
    if needs.silver == "none" and not needs.dictionary:
        return ()
    sources = set(map(canonical_code, sources_of(grid, sets)))
    wanted = grid.silver or [one for one in languages_of(grid, sets) if canonical_code(one) not in sources]
    if needs.dictionary:
        kinds = ["dictionary", "gatitos"] if grid.silver else ["dictionary"]  # a public one has to be asked for
        present = [language for language in wanted if any(sets.origins.key(kind, language) for kind in kinds)]
        what = "a dictionary"
        remedy = "`dictionaries`"
    else:
        present = [language for language in wanted if sets.origins.has_pool(language)]
        what = "a translated pool"
        remedy = "`pool`, or set `pools: true` in the `translator`"
    if not present or (grid.silver and present != wanted):
        lacking = " or ".join(language for language in wanted if language not in present) or "another language"
        raise ParcError(f"the method {method} needs {what} in {lacking}. Add it under the task's {remedy}.")
    return tuple(sorted(set(present)))


def _as_cell(value: Any) -> Any:
    return value if isinstance(value, bool | int | float | str | None) else canonical(value)
