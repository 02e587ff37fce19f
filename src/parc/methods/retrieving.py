"""The settings of retrieval."""

from typing import Annotated, Literal

from pydantic import Field

from parc.params import InGrid, ModelParams, NoBoolean, Params

POOLING = "pooling"  # the retriever that is the masked LM itself
MAX_K = 1_000


class EncoderParams(ModelParams):
    retriever: Annotated[str | None, InGrid("retrievers")] = "paraphrase"
    """labse, paraphrase, distiluse, minilm, a hub name or a folder; or pooling, the mean of the model's last layer.
    The default is labse for probe, labse and paraphrase together for auto, and otherwise paraphrase.
    """

    @property
    def encoder(self) -> str | None:
        return self.model if self.retriever == POOLING else self.retriever

    def unused(self) -> set[str]:
        return super().unused() if self.retriever == POOLING else super().unused() | {"model"}


class KParams(Params):
    k: Annotated[int, Field(ge=1, le=MAX_K), NoBoolean, InGrid(default=1)] = 3
    """How many pool rows each query gets."""


class RetrievalParams(EncoderParams, KParams):
    alignment: Literal["none", "procrustes"] = "none"
    """Whether the queries' embeddings are rotated onto the pool's before retrieval, by a bitext."""
