"""The jobs that rank a pool for a test set: embed, align and retrieve."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import Any

from parc.config.load import suggest
from parc.datasets.languages import canonical_code
from parc.errors import ParcError
from parc.methods.table import Cell
from parc.workflow.grid import encoder_of
from parc.workflow.jobs import Job, identity
from parc.workflow.sets import Shard, TaskSets


class Rankings:
    def __init__(self, sets_of: Callable[[str], TaskSets], cells: Iterable[Cell]) -> None:
        self.sets_of = sets_of
        self.jobs: dict[tuple[Cell, Shard], Job] = {}
        self._embedded: dict[tuple[Shard, str], Job] = {}
        self._depths: dict[Cell, int] = defaultdict(int)
        for cell in cells:
            if cell.k and cell.retriever:
                self._depths[_ranking(cell)] = max(self._depths[_ranking(cell)], cell.k)

    def retrieve(self, cell: Cell, shard: Shard) -> Job:
        ranking, sets = _ranking(cell), self.sets_of(cell.task)
        source, encoder = ranking.source, ranking.retriever
        assert source and encoder
        if (ranking, shard) not in self.jobs:
            pool = sets.shards("pool", source)
            settings: dict[str, Any] = {
                "queries": shard.settings,
                "pool": pool[0].rows,
                "query_shard": self._embed(sets, f"test-{cell.language}", shard, encoder),
                "pool_shards": [self._embed(sets, f"pool-{source}", one, encoder) for one in pool],
                "k": self._depths[ranking],
            }
            if cell.alignment == "procrustes" and canonical_code(cell.language) != canonical_code(source):
                settings["alignment"] = self._align(sets, cell.language, source, encoder)
            self.jobs[ranking, shard] = Job.shared("retrieve", [cell.task, cell.language, source, encoder], settings)
        return self.jobs[ranking, shard]

    def _embed(self, sets: TaskSets, name: str, shard: Shard, encoder: str) -> Job:
        if (shard, encoder) not in self._embedded:
            settings = {"rows": shard.settings, "model": encoder, "runtime": sets.runtime}
            folders = [sets.name, name, encoder, shard.number]
            self._embedded[shard, encoder] = Job.shared("embed", folders, settings, models=[identity(encoder)])
        return self._embedded[shard, encoder]

    def _align(self, sets: TaskSets, language: str, source: str, encoder: str) -> Job:
        bitext = sets.task.bitext
        if isinstance(bitext, str):
            parallel = self.sets_of(bitext)
            has_both = parallel.has_pool(language) and parallel.has_pool(source)
            if not (has_both and parallel.share_ids("pool", language, source)):
                raise ParcError(
                    f"tasks.{sets.name}.bitext: the task {bitext!r} has no parallel pools in {language} and {source}. "
                    "Give a file for each language instead."
                )
            sides = {"own": parallel.get("pool", language).job, "other": parallel.get("pool", source).job}
        elif sets.key("bitext", language):
            sides = {"own": sets.bitext(language)}
        else:
            raise ParcError(
                f"procrustes needs a bitext in {language!r}.{suggest(language, bitext)} "
                f"Add it under tasks.{sets.name}.bitext."
            )
        settings = sides | {"model": encoder, "runtime": sets.runtime}
        return Job.shared("align", [language, source, encoder], settings, models=[identity(encoder)])


def _ranking(cell: Cell) -> Cell:
    return Cell(cell.task, cell.language, "", retriever=encoder_of(cell), source=cell.source, alignment=cell.alignment)
