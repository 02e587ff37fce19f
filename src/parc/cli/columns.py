"""The columns that `parc classify` adds to an output."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl
import pyarrow as pa

from parc.cli.options import Options
from parc.cli.output import Output
from parc.datasets.label_sets import SEPARATOR
from parc.estimators.fitted import FittedMethod
from parc.formats.writing import arrow_type, types_of
from parc.methods.teaching import TEACHER

LABEL_COLUMNS = ("prediction", "guess", "nearest_label")
WITH_LISTS = ("json", "jsonl", "parquet")
EVIDENCE_CHARACTERS = 1000


@dataclass(frozen=True)
class AddedColumns:
    fitted: FittedMethod
    options: Options
    values: Sequence[Any]  # the classes, as a format with types has them
    output: Output
    is_fast: bool

    @cached_property
    def types(self) -> dict[str, pa.DataType]:
        """By our names for them, in order."""
        fitted = self.fitted
        has_checked = len(fitted.state.checked) > 0
        columns = {"source": pa.string()} if self.output.is_combined else {}
        columns |= {"prediction": self._label_type, "confidence": pa.float64()}
        if self.options.threshold or has_checked:
            columns["guess"] = self._label_type
        if has_checked:
            columns["guess_confidence"] = pa.float64()
        if self.options.probabilities:
            columns |= {f"p_{label}": pa.float64() for label in fitted.task.classes}
        if has_checked:
            columns["checked"] = pa.bool_()
        if self.is_fast:
            columns["labelled_by"] = pa.string()
        if fitted.has_gloss:
            columns["gloss"] = pa.string()
        if fitted.has_nearest:
            columns["nearest_text"] = pa.string()
            if fitted.state.pool["label"].count():
                columns["nearest_label"] = self._label_type
            columns["nearest_similarity"] = pa.float64()
        return columns

    def cells(self, found: pl.DataFrame, source: str) -> list[list[Any]]:
        """`found` is the classifier's table, with whether each row is `decided`."""
        shown = found.select(self._shown(name, found, source).alias(name) for name in self.types)
        return [self._labels(column) if column.name in LABEL_COLUMNS else column.to_list() for column in shown]

    def _shown(self, name: str, found: pl.DataFrame, source: str) -> pl.Expr:
        if name == "source":
            return pl.lit(source)
        if name == "prediction":
            return pl.when("decided").then(name)
        if name == "labelled_by" and name not in found:  # with too few rows for a student
            return pl.when(pl.col("confidence").is_not_null()).then(pl.lit(TEACHER))
        if name == "guess" and name not in found:  # with no checked rows
            return pl.col("prediction")
        if name in ("nearest_text", "gloss"):
            return pl.col(name).str.head(EVIDENCE_CHARACTERS)
        if self.types[name] == pa.float64() and name not in LABEL_COLUMNS:
            return pl.col(name).cast(pl.Float64).round(6)
        return pl.col(name)

    def _labels(self, column: pl.Series) -> list[Any]:
        labels = column.to_list()
        cells = {label: self._cell(label) for label in set(labels) if label is not None}
        return list(map(cells.get, labels))

    def _cell(self, label: str) -> Any:
        if not self.fitted.scheme.multi_label:
            return self._values[label]
        joined = label or self.fitted.other
        if not self._has_lists:
            return joined
        return [self._values[one] for one in joined.split(SEPARATOR)] if joined else []

    @cached_property
    def _has_lists(self) -> bool:
        return self.fitted.scheme.multi_label and self.output.format in WITH_LISTS

    @cached_property
    def _values(self) -> dict[str, Any]:
        """How each label is written."""
        scheme = self.fitted.scheme
        values = dict(zip(self.fitted.task.classes, self.values, strict=True))
        if not scheme.multi_label:
            has_types = self.output.format not in ("csv", "tsv")
        else:
            if scheme.other is not None:
                values[scheme.other] = scheme.other
            has_types = self._has_lists and len(types_of(values.values())) == 1  # a list's items are of one type
        return values if has_types else {name: name for name in values}

    @cached_property
    def _label_type(self) -> pa.DataType:
        kind = arrow_type(types_of(self._values.values()))
        return pa.list_(kind) if self._has_lists else kind
