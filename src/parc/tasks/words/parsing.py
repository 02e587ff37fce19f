"""Dependency trees. The classes are the relations, without subtypes, and every word is scored, as in CoNLL 2018."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from parc.datasets.words.sentences import PARSE, UNKNOWN, unspaced
from parc.datasets.words.trees import ROOT, UNIVERSAL_TAGS, Arc, arc_in
from parc.errors import ParcError
from parc.tasks.base import Scores
from parc.tasks.words.base import NO_TARGET, Item, WordTask
lazy from parc.tasks.words.parsing_head import ParsingHead

MAX_PARSED_WORDS = 1000  # in a sentence; each is scored against every other
UPOS_OF = {tag: at for at, tag in enumerate(UNIVERSAL_TAGS)}


class Parsing(WordTask):
    kind: ClassVar[str] = PARSE
    measure: ClassVar[str] = "las"
    measure_name: ClassVar[str] = "LAS"

    def __post_init__(self) -> None:
        super().__post_init__()
        if ROOT not in self.classes or len(self.classes) < 2:
            raise ParcError(f"The relations must be {ROOT} and at least one more; found: {', '.join(self.classes)}.")

    def items(self, tags: Sequence[str]) -> set[Item]:
        return {(arc.relation, at, arc.head) for at, arc in enumerate(map(arc_in, tags)) if arc.head is not None}

    def head(self, width: int) -> ParsingHead:
        return ParsingHead(width, len(self.classes), self.classes.index(ROOT))

    def answer_counts(self, rows: pl.DataFrame) -> np.ndarray:
        counts = super().answer_counts(rows)
        if counts.max(initial=0) > MAX_PARSED_WORDS:
            raise ParcError(
                f"A sentence has {counts.max():,} words, and the parser takes up to {MAX_PARSED_WORDS:,}. "
                f"It starts: {rows['text'][int(counts.argmax())][:60]}"
            )
        return counts

    def targets(self, rows: pl.DataFrame) -> np.ndarray:
        """[words, 3]: each one's relation, head and part of speech."""
        arcs = [arc_in(tag) for label in rows["label"] for tag in unspaced(label)]
        heads = [NO_TARGET if arc.head is None else arc.head for arc in arcs]
        relations = [self._output_of.get(arc.relation, NO_TARGET) for arc in arcs]
        return np.column_stack([relations, heads, [UPOS_OF.get(arc.upos, NO_TARGET) for arc in arcs]])

    def scores_from(self, answers: np.ndarray) -> Scores:
        heads, head_probabilities, upos = answers[:, :3].T
        return Scores(
            answers[:, 3:], heads=heads.astype(int), head_probabilities=head_probabilities, upos=upos.astype(int)
        )

    def choose(self, scores: Scores) -> tuple[list[str], np.ndarray]:
        """A word's confidence is in its head and its relation together."""
        if scores.heads is None:
            raise ParcError("A parser's Scores need `heads`.")
        relations, confidences = super().choose(scores)
        upos = [UNKNOWN] * len(relations)
        if scores.upos is not None:
            upos = [UNKNOWN if at < 0 else UNIVERSAL_TAGS[at] for at in scores.upos]
        if scores.head_probabilities is not None:
            confidences = confidences * scores.head_probabilities
        return [Arc(*word).tag for word in zip(upos, scores.heads.tolist(), relations, strict=True)], confidences

    def counts(self, predictions: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
        """With the words whose heads are right, whatever their relations, as `attached`."""
        unlabelled = Attachment(self.classes).counts(predictions, keys).drop_nulls("label")
        return pl.concat([super().counts(predictions, keys), unlabelled.select(*keys, attached="hits")], how="diagonal")

    def metrics(self, counts: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
        uas = counts.group_by(keys).agg(uas=pl.col("attached").sum() / pl.col("true").sum())
        return super().metrics(counts, keys).join(uas, on=keys, nulls_equal=True).select(*keys, "n", "uas", "las")


@dataclass(frozen=True)
class Attachment(WordTask):
    """What UAS scores."""

    def items(self, tags: Sequence[str]) -> set[Item]:
        return {("head", at, arc.head) for at, arc in enumerate(map(arc_in, tags)) if arc.head is not None}
