"""An output of `parc classify`, read a batch at a time."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from parc.errors import ParcError
from parc.formats.file import MissingColumn, TableFile
from parc.formats.reading import FORMATS, open_tables
from parc.formats.table import OUR_PREFIX, Table
from parc.review.codebook import Codebook, are_joined
from parc.review.columns import ColumnReader, as_strings
from parc.review.keys import text_keys
from parc.storage.label_records import LabelRecord
from parc.text import name_key

ADDED = ("prediction", "confidence", "guess", "guess_confidence", "checked", "nearest_similarity")
TRUE = ["true", "1", "yes"]
SCHEMA = pl.Schema(
    {
        "row": pl.Int64,  # its place among the labelled rows of all sheets, from 0
        "key": pl.UInt64,  # of its text
        "text": pl.String,  # as it was typed
        "text_b": pl.String,
        "prediction": pl.String,  # null if it is undecided, and a person's label if it is checked
        "confidence": pl.Float64,
        "guess": pl.String,  # what the classifier says without having learnt from the row; null if that is unknown
        "guess_confidence": pl.Float64,
        "checked": pl.Boolean,
        "nearest_similarity": pl.Float64,
    }
)


@dataclass(frozen=True)
class Part:
    """The file's table, or one sheet's."""

    reader: ColumnReader
    positions: Mapping[str, int]  # of the text, and of our columns, by our names

    @property
    def table(self) -> Table:
        return self.reader.table

    @property
    def sheet(self) -> str | None:
        return self.table.sheet.title if self.table.sheet else None


class Labelled:
    """`rows`, `identity` and the codebook's classes are complete once `batches` has run to its end."""

    def __init__(
        self,
        file: TableFile,
        record: LabelRecord | None = None,
        descriptions: Mapping[str, str] | None = None,
        multi_label: bool = False,
        other: str | None = None,
    ) -> None:
        """What the user says comes before the record."""
        self.file = file
        self.parts = _parts(file, record)
        self.pair = "text_b" in self.parts[0].positions
        named = dict(descriptions or {})
        if record:
            named = _described_by(named, record.descriptions) if named else dict(record.descriptions)
            multi_label = multi_label or record.kind == "multi-label"
            other = other or record.other
        else:
            named = named or {label: label for label in self._labels_with_probabilities()}
            multi_label = multi_label or self._starts_with_joined_labels(named)
        self.codebook = Codebook(named, multi_label, other)
        self.rows = 0
        self._sum_of_keys = 0

    @property
    def identity(self) -> str:
        """Of the texts. It is the same when they are labelled again, sorted, or saved in another format."""
        return f"{self.rows}-rows-{self._sum_of_keys:016x}"

    def batches(self, columns: Sequence[str] = ()) -> Iterator[pl.DataFrame]:
        """The rows that were labelled, which those with no text were not, in `SCHEMA`.

        Each of the file's own `columns` follows as `column <name>`: strings, null where blank. A workbook has the
        column `sheet`, unless it has one of that name.
        """
        self.rows = 0
        self._sum_of_keys = 0
        layouts = [_layout(part, columns) for part in self.parts]
        for part, layout in zip(self.parts, layouts, strict=True):
            for frame in part.reader.batches(list(dict.fromkeys(layout.values()))):
                cells = frame.select(**{name: pl.col(str(at)) for name, at in layout.items()})
                sheets = {f"column {name}": pl.lit(part.sheet) for name in columns if f"column {name}" not in layout}
                batch = self._batch(cells).with_columns(**sheets)
                if len(batch):
                    yield batch.select(*SCHEMA, *dict.fromkeys(f"column {name}" for name in columns))
        if not self.rows:
            raise ParcError(f"{self.file.name} has no row with a text and a prediction. Label it with parc classify.")

    def _batch(self, cells: pl.DataFrame) -> pl.DataFrame:
        given = cells.columns
        missing = {name: pl.lit(None, SCHEMA[name]) for name in ("text_b", *ADDED) if name not in given}
        batch = pl.DataFrame([self._typed(column) for column in cells]).with_columns(**missing)
        if "confidence" in given:
            batch = batch.filter(pl.any_horizontal(pl.col("prediction", "confidence", "guess").is_not_null()))
        batch = _with_guesses(batch.with_columns(pl.col("checked").fill_null(False)), given, self.codebook.multi_label)
        keys = text_keys(batch["text"], batch["text_b"])
        batch = batch.with_columns(keys).with_row_index("row", self.rows).cast({"row": pl.Int64})
        self.rows += len(batch)
        self._sum_of_keys = (self._sum_of_keys + int(keys.to_numpy().sum())) % 2**64
        return batch

    def _typed(self, column: pl.Series) -> pl.Series:
        if column.name in ("confidence", "guess_confidence"):
            return _as_probabilities(column, self.file.name)
        if column.name == "nearest_similarity":
            return _as_numbers(column)
        column = as_strings(column)
        if column.name in ("prediction", "guess"):
            return self.codebook.spell(column, self.file.name)
        if column.name == "checked":
            return column.str.to_lowercase().is_in(TRUE)
        return column

    def _labels_with_probabilities(self) -> list[str]:
        labels = [name.removeprefix("p_") for name in self.parts[0].positions if name.startswith("p_")]
        return labels if len(labels) > 1 else []

    def _starts_with_joined_labels(self, named: Mapping[str, str]) -> bool:
        part = self.parts[0]
        first = next(part.reader.batches([part.positions["prediction"]]), pl.DataFrame({"": []}))
        cells = as_strings(first.to_series()).drop_nulls().unique().to_list()
        return are_joined([cell for cell in cells if cell not in named], named)


def _described_by(named: Mapping[str, str], recorded: Mapping[str, str]) -> dict[str, str]:
    """A bare name keeps the description that it was labelled with."""
    return {label: recorded.get(label, text) if text == label else text for label, text in named.items()}


def _with_guesses(batch: pl.DataFrame, given: Sequence[str], multi_label: bool) -> pl.DataFrame:
    """A file has no columns for them if they would only repeat the predictions."""
    if "guess" not in given:
        batch = batch.with_columns(guess=pl.when(~pl.col("checked")).then("prediction"))
    if "guess_confidence" not in given:
        batch = batch.with_columns(guess_confidence=pl.when(~pl.col("checked")).then("confidence"))
    is_guessed = ~pl.col("checked") | pl.col("guess_confidence").is_not_null()
    batch = batch.with_columns(guess=pl.when(is_guessed).then("guess"))
    if not multi_label:
        return batch
    # An empty cell says that no label applies, unless the row is undecided or its guess is unknown.
    is_decided = pl.col("checked") | pl.col("guess").is_null()
    return batch.with_columns(
        pl.coalesce("prediction", pl.when(is_decided).then(pl.lit(""))),
        pl.coalesce("guess", pl.when(is_guessed).then(pl.lit(""))),
    )


def _as_numbers(column: pl.Series) -> pl.Series:
    """Null for what is none. A spreadsheet may have saved them with a decimal comma, or as percentages."""
    numbers = column.cast(pl.Float64, strict=False).fill_nan(None)
    if column.dtype == pl.Float64 or not as_strings(column.filter(numbers.is_null())).count():
        return numbers
    numbers = column.str.strip_chars(" %").str.replace(",", ".").cast(pl.Float64, strict=False)
    return numbers / column.str.contains("%").replace_strict({True: 100, False: 1}, default=1)


def _as_probabilities(column: pl.Series, source: str) -> pl.Series:
    numbers = _as_numbers(column)
    wrong = as_strings(column.filter(~numbers.is_between(0, 1).fill_null(False))).drop_nulls()
    if len(wrong):
        raise ParcError(
            f"{source}: the column {column.name!r} has {str(wrong[0])[:80]!r}, which is no number from 0 to 1. "
            "Correct it, or label the file again."
        )
    return numbers


def _layout(part: Part, theirs: Sequence[str]) -> dict[str, int]:
    """Where the columns to read are, the text's first."""
    layout = {name: part.positions[name] for name in ("text", "text_b", *ADDED) if name in part.positions}
    for name in theirs:
        if not (part.sheet and name_key(name) == "sheet" and part.table.find(name) is None):
            layout[f"column {name}"] = part.table.require(name)
    return layout


def _parts(file: TableFile, record: LabelRecord | None) -> list[Part]:
    if FORMATS.get(file.path.suffix.lower()) != "xlsx":
        return [_part(ColumnReader.open(file), record)]
    sheets = record.sheets if record and file.sheet is None else []
    tables = open_tables(file, sheets, all_sheets=True)
    labelled = [table for table in tables if _added_columns(table.header)] or tables
    return [_part(ColumnReader.of(table), record) for table in labelled]


def _part(reader: ColumnReader, record: LabelRecord | None) -> Part:
    table = reader.table
    file = table.file
    positions = {"text": table.require(file.text_column, "text_column")}
    if file.text_b_column:
        positions["text_b"] = table.require(file.text_b_column, "text_b_column")
    elif record is None and (second := table.find("text_b")) is not None:
        positions["text_b"] = second
    if record:
        positions |= {ours: table.header.index(name) for ours, name in record.columns.items() if name in table.header}
    else:
        positions |= _added_columns(table.header)
    if "prediction" not in positions:
        raise MissingColumn(
            f"{file.name} has no column 'prediction'. Label it with parc classify, and give the output."
        )
    return Part(reader, positions)


def _added_columns(header: Sequence[str]) -> dict[str, int]:
    """Where a name was taken, ours has the most prefixes. Ours stand to the right of the user's, `prediction` first."""
    found: dict[str, int] = {}
    for at, name in sorted(enumerate(header), key=lambda column: column[1].count(OUR_PREFIX)):
        while name.startswith(OUR_PREFIX):
            name = name.removeprefix(OUR_PREFIX)
        if name.startswith("p_"):
            found[name] = at
        elif name_key(name) in ADDED:
            found[name_key(name)] = at
    if "prediction" not in found:
        return {}
    first = found["prediction"]
    was_labelled_before = header[first].startswith(OUR_PREFIX)
    anywhere = {"confidence"}
    if "guess_confidence" in found and not was_labelled_before:  # no user's name, so the columns were only moved
        anywhere = set(ADDED)
    return {name: at for name, at in found.items() if at >= first or name in anywhere}
