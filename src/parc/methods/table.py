"""Every method's name, the stage that runs it, and the axes of the grid that it depends on."""

from dataclasses import dataclass
from typing import NamedTuple

from parc.errors import ParcError

PROMPT = frozenset({"model", "pattern", "layout", "weights"})
NEIGHBOURS = frozenset({"source", "retriever", "k", "alignment"})
TRAINING = frozenset({"examples", "freeze", "epochs", "batch", "rate", "seed"})
TUNED = TRAINING | {"model", "source"}
FITTED = frozenset({"source", "retriever"})
JOINED = ("labse", "paraphrase")
THROUGH_PATTERN = "pattern"  # in the place of a method, where the masked LM itself is fine-tuned
POOLING = "pooling"  # the retriever that is the masked LM itself


class Cell(NamedTuple):
    """One point of a grid, and one row of metrics.tsv. An axis that its method does not have is None."""

    task: str
    language: str
    method: str
    model: str | None = None
    retriever: str | None = None
    pattern: str | None = None
    k: int | None = None
    source: str | None = None
    layout: str | None = None
    bor: str | None = None
    alignment: str | None = None
    weights: str | None = None
    silver: str | None = None  # languages, with commas between
    examples: int | None = None  # None for the whole pool
    freeze: int | None = None
    epochs: int | None = None
    batch: int | None = None
    rate: float | None = None
    seed: int | None = None


@dataclass(frozen=True)
class Method:
    stage: str  # count: no language model; score: prompts; fit: learns from the pool once, for all languages
    axes: frozenset[str]
    labelled: bool = True  # whether it reads the pool's labels
    retriever: str | None = "paraphrase"  # when none is named; None for the two that auto joins
    pool_optional: bool = False

    def retriever_for(self, named: str | None) -> str | None:
        """auto joins its own two encoders unless it is given a third."""
        return self.retriever if named is None or self.retriever is None and named in JOINED else named


METHODS = {
    "majority": Method("count", frozenset({"source"})),
    "vote": Method("count", NEIGHBOURS),
    "direct": Method("score", PROMPT, labelled=False),
    "random": Method("score", PROMPT | {"source", "k", "seed", "bor"}),
    "neighbour-finetune": Method("score", PROMPT | NEIGHBOURS),
    "conc-unlabeled": Method("score", PROMPT | NEIGHBOURS, labelled=False),
    "conc-labeled": Method("score", PROMPT | NEIGHBOURS),
    "parc-unlabeled": Method("score", PROMPT | NEIGHBOURS | {"bor"}, labelled=False),
    "parc-labeled": Method("score", PROMPT | NEIGHBOURS | {"bor"}),
    "finetune": Method("fit", TUNED),
    "finetune-projected": Method("fit", TUNED | {"silver"}),
    "finetune-self-trained": Method("fit", TUNED | {"silver"}),
    "finetune-switched": Method("fit", TUNED | {"silver"}),
    "feature-based": Method("fit", frozenset({"model", "source", "examples", "seed"})),
    "probe": Method("fit", FITTED, retriever="labse"),
    "auto-unlabeled": Method("fit", FITTED, labelled=False, retriever=None, pool_optional=True),
    "auto": Method("fit", FITTED, retriever=None),
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise ParcError(f"Unknown method {name!r}. Use one of: {', '.join(METHODS)}.")
    return METHODS[name]
