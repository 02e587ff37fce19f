"""A large test set is predicted shard by shard. A path with no shard's number stands for the whole set."""

from parc.errors import ParcError
from parc.workflow.planning.sets import RowSet, TaskSets
from parc.workflow.settings.base import Shard


def shard_numbers(sets: TaskSets, test: RowSet) -> list[int | None]:
    shards = sets.shards(test)
    if len(shards) == 1:
        return [None]
    return [shard.number for shard in shards]


def shard_of(sets: TaskSets, rows: RowSet, number: int | None) -> Shard:
    if number is None:
        return Shard(rows.path)
    shards = sets.shards(rows)
    if number >= len(shards):
        raise ParcError(f"{sets.name}/{rows.name} has no shard {number}. Its last is {len(shards) - 1}.")
    return shards[number]
