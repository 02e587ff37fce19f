"""What the kinds of task share that answer for each word."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import polars as pl

from parc.datasets.words.sentences import UNKNOWN, spaced, unspaced
from parc.models.tokenizer import Tokenizer
from parc.models.words import Subwords, subwords_of
from parc.tasks.base import Scores, check_classes
from parc.tasks.classification import are_distributions, softmax

NO_TARGET = -100  # which torch's losses leave out
COUNTS = ["true", "predicted", "hits"]

Item = tuple[Any, ...]  # one thing that is right or wrong as a whole: its class, and then where it is


@dataclass(frozen=True)
class WordTask:
    classes: Sequence[str]
    pair: bool = False

    kind: ClassVar[str]
    measure: ClassVar[str]  # the column of the metrics that holds the F1 of its items
    measure_name: ClassVar[str]

    def __post_init__(self) -> None:
        check_classes(self.classes, fewest=1)

    @property
    def outputs(self) -> Sequence[str]:
        return self.classes

    def items(self, tags: Sequence[str]) -> set[Item]:
        raise NotImplementedError

    def head(self, width: int) -> Any:
        raise NotImplementedError

    def choose(self, scores: Scores) -> tuple[list[str], np.ndarray]:
        """Each word's tag, and its confidence."""
        choices = self._choices(scores)
        return [self.outputs[choice] for choice in choices], scores.probabilities[np.arange(len(choices)), choices]

    def scores_from(self, answers: np.ndarray) -> Scores:
        """From what its head answers."""
        return Scores(answers)

    def answer_counts(self, rows: pl.DataFrame) -> np.ndarray:
        return rows["text"].str.count_matches(" ", literal=True).to_numpy().astype(np.int64) + 1

    def encode(self, rows: pl.DataFrame, tokenizer: Tokenizer, limit: int = 0) -> list[Subwords]:
        """No `limit` applies, as a long sentence is read in windows."""
        return subwords_of(list(map(unspaced, rows["text"])), tokenizer)

    def targets(self, rows: pl.DataFrame) -> np.ndarray:
        """For each word, end to end."""
        return np.array(
            [self._output_of.get(tag, NO_TARGET) for label in rows["label"] for tag in unspaced(label)], int
        )

    def indicators(self, rows: pl.DataFrame) -> np.ndarray:
        """Which classes each sentence has."""
        found = [{item[0] for item in self.items(unspaced(label))} for label in rows["label"]]
        marks = [[name in names for name in self.classes] for names in found]
        return np.array(marks, np.float32).reshape(len(rows), len(self.classes))

    def probabilities(self, logits: np.ndarray) -> np.ndarray:
        return softmax(logits)

    def are_probabilities(self, values: np.ndarray) -> bool:
        return are_distributions(values)

    def decode(self, scores: Scores) -> pl.DataFrame:
        """`confidences` has each word's, and `confidence` is their mean."""
        tags, confidences = self.choose(scores) if len(scores.probabilities) else ([], np.empty(0))
        spans = sentence_spans(scores)
        return _answers([spaced(tags[span]) for span in spans], [confidences[span].tolist() for span in spans])

    def decode_labels(self, rows: pl.DataFrame) -> pl.DataFrame:
        """A sentence with a word of unknown tag has no answer."""
        labels = [None if UNKNOWN in unspaced(label) else label for label in rows["label"]]
        return _answers(labels, [[1.0] * count for count in self.answer_counts(rows)])

    def counts(self, predictions: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
        """For each class, as `label`, how many items are true, are predicted, and are both. Null counts sentences."""
        schema = {key: predictions.schema[key] for key in keys} | {"label": pl.String()}
        schema |= dict.fromkeys(["n", *COUNTS], pl.Int64())
        found: list[tuple[Any, ...]] = []
        for values, rows in predictions.drop_nulls(["label", "prediction"]).group_by(keys, maintain_order=True):
            true = Counter[str]()
            predicted = Counter[str]()
            hits = Counter[str]()
            for label, prediction in rows.select("label", "prediction").rows():
                gold, guessed = self.compared(label, prediction)
                true.update(item[0] for item in gold)
                predicted.update(item[0] for item in guessed)
                hits.update(item[0] for item in gold & guessed)
            found.append((*values, None, len(rows), 0, 0, 0))
            found += [(*values, name, 0, true[name], predicted[name], hits[name]) for name in true | predicted]
        return pl.DataFrame(found, schema, orient="row")

    def metrics(self, counts: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
        """Where every word has one item, their F1 is the share of words that are right."""
        totals = counts.group_by(keys, maintain_order=True).agg(pl.col("n", *COUNTS).sum())
        return with_f1(totals).rename({"f1": self.measure}).select(*keys, "n", self.measure, "precision", "recall")

    def by_label(self, counts: pl.DataFrame, keys: list[str]) -> pl.DataFrame:
        totals = counts.drop_nulls("label").group_by(*keys, "label", maintain_order=True).agg(pl.col(COUNTS).sum())
        return with_f1(totals)

    def f1_counts(self, rows: pl.DataFrame) -> np.ndarray:
        """[sentences, 2]: twice the right items, and the true and the predicted together."""
        compared = (self.compared(*row) for row in rows.select("label", "prediction").rows())
        counts = [(2 * len(gold & guessed), len(gold) + len(guessed)) for gold, guessed in compared]
        return np.array(counts, np.float32).reshape(len(rows), 2)

    def compared(self, label: str, prediction: str) -> tuple[set[Item], set[Item]]:
        """A sentence's true and predicted items. What is predicted for a word of unknown tag does not count."""
        gold = unspaced(label)
        guessed = unspaced(prediction)
        if UNKNOWN in gold:
            guessed = [UNKNOWN if true == UNKNOWN else tag for true, tag in zip(gold, guessed, strict=True)]
        return self.items(gold), self.items(guessed)

    def _choices(self, scores: Scores) -> np.ndarray:
        return scores.probabilities.argmax(1) if scores.choices is None else scores.choices

    @cached_property
    def _output_of(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.outputs)}


def sentence_spans(scores: Scores) -> list[slice]:
    """Where each sentence's words are."""
    lengths = [] if scores.lengths is None else scores.lengths.tolist()
    return [slice(end - length, end) for length, end in zip(lengths, np.cumsum(lengths).tolist(), strict=True)]


def with_f1(totals: pl.DataFrame) -> pl.DataFrame:
    true, predicted, hits = map(pl.col, COUNTS)
    shares = {"precision": hits / predicted, "recall": hits / true, "f1": 2 * hits / (true + predicted)}
    return totals.with_columns(**{name: share.fill_nan(0) for name, share in shares.items()})


def _answers(predictions: Sequence[str | None], confidences: list[list[float]]) -> pl.DataFrame:
    each_word = pl.Series(confidences, dtype=pl.List(pl.Float32))
    columns = {
        "prediction": pl.Series(predictions, dtype=pl.String),
        "confidence": each_word.list.mean(),
        "confidences": each_word,
        "copied": pl.Series([None] * len(predictions), dtype=pl.Boolean),
    }
    return pl.DataFrame(columns)
