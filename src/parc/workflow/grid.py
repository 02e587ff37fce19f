"""From a grid to its cells."""

from collections.abc import Iterator
from itertools import product

from parc.config.load import suggest
from parc.config.schema import Grid
from parc.datasets.languages import canonical_code
from parc.errors import ParcError
from parc.methods.table import METHODS, POOLING, TUNED, Cell
from parc.workflow.sets import TaskSets


def languages_of(grid: Grid, sets: TaskSets) -> list[str]:
    return sets.languages if grid.languages is None else grid.languages


def sources_of(grid: Grid, sets: TaskSets) -> list[str]:
    return list(filter(None, [sets.default_source])) if grid.sources is None else grid.sources


def cells_of(grid: Grid, sets: TaskSets, notices: dict[str, None]) -> Iterator[Cell]:
    for pattern in grid.patterns or []:
        if pattern not in sets.patterns:
            raise ParcError(f"the task {sets.name!r} has no pattern {pattern!r}.{suggest(pattern, sets.patterns)}")
    scored = [name for language in languages_of(grid, sets) for name in _scored_as(grid, sets, language)]
    for name, weights in product(grid.methods, grid.weights):
        method = METHODS[name]
        tuned = weights == "finetuned" and "weights" in method.axes
        has = method.axes | TUNED if tuned else method.axes
        values: dict[str, list] = {
            **{
                axis: getattr(grid, axis)
                for axis in ("layout", "bor", "alignment", "examples", "freeze", "epochs", "batch", "rate")
            },
            "model": grid.models,
            "retriever": list(map(method.retriever_for, grid.retrievers or [])) or [method.retriever],
            "pattern": grid.patterns or list(sets.patterns),
            "k": sorted(grid.k),
            "seed": grid.seeds,
            "weights": [weights],
        }
        if "source" in has:
            without = method.pool_optional and not sources_of(grid, sets)
            values["source"] = [None] if without else _sources(grid, sets, name, method.labelled or tuned, notices)
        if "silver" in has:
            values["silver"] = [_silver(grid, sets, name)]
        axes = [axis for axis in Cell._fields if axis in has]
        for language, *chosen in product(scored, *(values[axis] for axis in axes)):
            cell = Cell(sets.name, language, name, **dict(zip(axes, chosen, strict=True)))
            if cell.retriever == POOLING and cell.model is None:
                yield from (cell._replace(model=model) for model in grid.models)
            else:
                yield cell


def encoder_of(cell: Cell) -> str:
    encoder = cell.model if cell.retriever == POOLING else cell.retriever
    assert encoder is not None
    return encoder


def _scored_as(grid: Grid, sets: TaskSets, language: str) -> list[str]:
    """A validated language with references is scored twice, for the paired test of machine against human."""
    if not (grid.validation and sets.key("test", f"{language}-human")):
        return [language]
    return [f"{language}-machine" if sets.key("test", f"{language}-machine") else language, f"{language}-human"]


def _sources(grid: Grid, sets: TaskSets, method: str, labelled: bool, notices: dict[str, None]) -> list[str]:
    wanted = sources_of(grid, sets)
    present = [source for source in wanted if sets.has_pool(source)]
    if not present:
        pool = f"a pool in {' or '.join(wanted)}" if wanted else "a pool"
        raise ParcError(f"the method {method} needs {pool}, and the task {sets.name!r} has none. Add it under `pool`.")
    for source in wanted:
        if source not in present:
            notices[f"The task {sets.name} has no {source} pool here, so the cells that need it are skipped."] = None
        elif labelled:
            sets.require_labels(source)
    return present


def _silver(grid: Grid, sets: TaskSets, method: str) -> str:
    switched = method == "finetune-switched"
    sources = set(map(canonical_code, sources_of(grid, sets)))
    wanted = grid.silver or [one for one in languages_of(grid, sets) if canonical_code(one) not in sources]
    present = [one for one in wanted if (sets.key("dictionary", one) if switched else sets.has_pool(one))]
    if not present or grid.silver and present != wanted:
        what = "a dictionary" if switched else "a translated pool"
        remedy = "`dictionaries`" if switched else "`pool`, or set `pools: true` in the `translator`"
        lacking = " or ".join(one for one in wanted if one not in present) or "another language"
        raise ParcError(f"the method {method} needs {what} in {lacking}. Add it under the task's {remedy}.")
    return ",".join(sorted(set(present)))
