"""The settings of the stages that embed, align and rank."""

from dataclasses import dataclass

from parc.workflow.settings.base import Bitext, Inputs, Settings, Shard, distinct


@dataclass(frozen=True, kw_only=True)
class Embed(Settings):
    stage = "embed"
    rows: Shard
    retriever: str

    def inputs(self) -> Inputs:
        return {"rows": [self.rows.path]}


@dataclass(frozen=True, kw_only=True)
class Procrustes(Settings):
    stage = "procrustes"
    bitext: Bitext
    retriever: str

    def inputs(self) -> Inputs:
        return {"bitext": self.bitext.tables}


@dataclass(frozen=True, kw_only=True)
class AlignWords(Settings):
    stage = "align_words"
    bitext: Bitext
    model: str

    def inputs(self) -> Inputs:
        return {"bitext": self.bitext.tables}


@dataclass(frozen=True, kw_only=True)
class Retrieve(Settings):
    stage = "retrieve"
    queries: Shard
    pool: str
    query_embeddings: list[str]
    pool_embeddings: list[str]
    alignment: str | None
    k: int

    def inputs(self) -> Inputs:
        return {
            "queries": [self.queries.path],
            "pool": [self.pool],
            "query_embeddings": self.query_embeddings,
            "pool_embeddings": self.pool_embeddings,
            "alignment": distinct([self.alignment]),
        }
