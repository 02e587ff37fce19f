"""An experiment's neighbour tables. Each is as deep as the largest k that reads it."""

from dataclasses import dataclass

from parc.workflow import paths
from parc.workflow.planning.experiment import Cell, Experiment
from parc.workflow.planning.names import Label, Names
from parc.workflow.planning.shards import shard_numbers, shard_of
from parc.workflow.settings.retrieval import Retrieve


@dataclass(frozen=True)
class Ranking:
    task: str
    language: str
    sample: int | None
    source: str
    retriever: str
    alignment: str
    is_aligned: bool  # false for the pool's own language, whatever the axis says


def ranking_of(cell: Cell) -> Ranking | None:
    """A method that learns keeps its own pool, and ranks that by itself."""
    series = cell.series
    if series.needs.retriever is None or series.source is None or series.method.learns:
        return None
    alignment = series.axes.get("alignment", "none")
    is_aligned = series.is_aligned_for(cell.language)
    return Ranking(
        series.task, cell.language, cell.sample, series.source, series.needs.retriever, alignment, is_aligned
    )


class Rankings:
    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        self.project = experiment.project
        self.depths: dict[Ranking, int] = {}
        for cell in experiment.cells:
            if ranking := ranking_of(cell):
                self.depths[ranking] = max(self.depths.get(ranking, 1), cell.series.axes.get("k", 1))
        labels = {ranking: self._label(ranking) for ranking in self.depths}
        self.names = Names(labels, f"the experiment {experiment.name!r} has no neighbour table")

    def path(self, ranking: Ranking, shard: int | None) -> str:
        return paths.table("neighbours", self.experiment.name, self.names.of(ranking) + paths.variant({"shard": shard}))

    def all_paths(self, ranking: Ranking) -> list[str]:
        sets = self.project.sets(ranking.task)
        test = sets.get("test", ranking.language, ranking.sample)
        return [self.path(ranking, shard) for shard in shard_numbers(sets, test)]

    def retrieve(self, name: str) -> Retrieve:
        name, shard = paths.split_shard(name)
        ranking = self.names.find(name)
        sets = self.project.sets(ranking.task)
        retriever = self.project.model_names.of(ranking.retriever)
        test = sets.get("test", ranking.language, ranking.sample)
        pool = sets.get("pool", ranking.source)
        queries = shard_of(sets, test, shard)
        query_shards = sets.shards(test) if shard is None else [queries]
        alignment = paths.alignment(ranking.task, ranking.language, ranking.source, retriever)
        return Retrieve(
            queries=queries,
            pool=pool.path,
            query_embeddings=[paths.embeddings(sets.name, test.name, retriever, one.number) for one in query_shards],
            pool_embeddings=[
                paths.embeddings(sets.name, pool.name, retriever, one.number) for one in sets.shards(pool)
            ],
            alignment=alignment if ranking.is_aligned else None,
            k=self.depths[ranking],
        )

    def _label(self, ranking: Ranking) -> Label:
        retriever = self.project.model_names.of(ranking.retriever)
        alignment = None if ranking.alignment == "none" else ranking.alignment
        plain = f"{ranking.task}/{ranking.language}/{ranking.source}/{retriever}"
        return Label(plain, {"alignment": alignment, "sample": ranking.sample})
