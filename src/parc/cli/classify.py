"""`parc classify`: stream a file through a labeller."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl
import pyarrow as pa

from parc.cli.evaluation import Evaluation
from parc.cli.files import readable
from parc.cli.options import Options, bitext_of, settings_of
from parc.cli.output import Output
from parc.datasets.labels import with_labels
from parc.datasets.reader import RowReader
from parc.datasets.rows import joined
from parc.errors import ParcError
from parc.estimators.labeller import Labeller, Settings
from parc.estimators.saving import check_free, load_labeller, save_labeller
from parc.formats.reading import open_table
from parc.formats.table import Chunk, Table
from parc.formats.writing import Column, arrow_type, types_of
from parc.models.engine import Engine
from parc.progress import progress
from parc.storage.places import user_cache

LABEL_COLUMNS = ("prediction", "nearest_label")
EVIDENCE_CHARACTERS = 1000
SAMPLE = 200  # texts kept for the check of unknown tokens

log = logging.getLogger(__name__)


@dataclass
class Input:
    """The file to label. It is read twice: once to check it, and once to label it."""

    reader: RowReader
    classes: list[str]
    rows: int = 0
    longest: int = 0
    types: dict[int, set[type]] = field(default_factory=lambda: defaultdict(set))
    sample: list[str] = field(default_factory=list)

    @classmethod
    def checked(cls, table: Table, options: Options, settings: Settings) -> "Input":
        if options.text_b_column and not settings.pair:
            raise ParcError("--text-b-column is for pairs, and this classifier was fitted on single texts.")
        if not settings.pair and table.find("text_b") is not None:
            log.warning("The classifier was fitted on single texts, so the column text_b is not read.")
        gold = None if options.ignore_gold else table.find(options.label_column or "label")
        if options.label_column and gold is None and not (options.pool or options.ignore_gold):
            log.warning("%s has no column %r, so nothing is scored.", table.file.name, options.label_column)
        reader = RowReader.of(replace(table, file=replace(table.file, label_column=None)), settings.pair)
        source = cls(replace(reader, label=gold, id=None), settings.classes)
        for number, (chunk, rows) in enumerate(source.read(), 1):
            source._note(number, chunk, rows)
        return source

    def read(self) -> Iterator[tuple[Chunk, pl.DataFrame]]:
        for chunk in self.reader.table.chunks():
            rows = self.reader.rows(chunk)
            if self.reader.label is not None:
                try:
                    rows = with_labels(rows, self.classes, self.reader.table.file.name)
                except ParcError as error:
                    raise ParcError(f"{error} If that column is not gold labels, use --ignore-gold.") from None
            yield chunk, rows

    def columns(self) -> list[Column]:
        table = self.reader.table
        types = table.schema.types if table.schema else [arrow_type(self.types[at]) for at in range(len(table.header))]
        verbatim = table.format in ("csv", "tsv")
        return [Column(name, kind, verbatim) for name, kind in zip(table.header, types, strict=True)]

    def _note(self, number: int, chunk: Chunk, rows: pl.DataFrame) -> None:
        self.rows += len(rows)
        self.longest = max(self.longest, rows.select(pl.col("text").str.len_chars().max()).item() or 0)
        texts = joined(rows).drop_nulls()
        self.sample += texts.gather_every(1 + len(texts) * number // SAMPLE).to_list()[: SAMPLE // number]
        if self.reader.table.format in ("json", "jsonl", "xlsx"):
            for at, values in enumerate(chunk.columns):
                self.types[at] |= types_of(values)


def classify_file(options: Options) -> None:
    engine = Engine(user_cache() if options.cache else None, options.precision, device=options.device)
    with readable(options.input_file) as file:
        table = open_table(file)
        output = Output(options, table)
        labeller = None
        if options.save:
            check_free(options.save)
        if options.load:
            labeller, values = load_labeller(options.load, engine)
            settings = labeller.settings
        else:
            settings, pool, values = settings_of(options, table.find(options.text_b_column or "text_b") is not None)
        source = Input.checked(table, options, settings)
        if output.format == "xlsx":
            from parc.formats.workbook_new import check_fits_workbook

            check_fits_workbook(source.rows, len(table.header) + 2, source.longest)
        with output.opened() as destination:
            labeller = labeller or Labeller(settings, engine, pool, bitext=bitext_of(options))
            if options.save:
                save_labeller(labeller, options.save, values)
            labeller.warn_of_unknown_tokens(source.sample, file.name)
            run = Labelling(labeller, options, values if output.has_types else settings.classes)
            ours = [Column(output.name_for(name), kind) for name, kind in run.columns().items()]
            output.write(destination, source.columns(), ours, run.chunks(source))
    if ours[0].name != "prediction":
        log.warning(
            "%s has a column 'prediction', which is kept as it is. The new ones are in %r.", file.name, ours[0].name
        )
    run.summarise(source.rows)


class Labelling:
    """One pass over the input, and what there is to say of it afterwards."""

    def __init__(self, labeller: Labeller, options: Options, values: list[Any]) -> None:
        """`values` are the classes as the output has them."""
        self.labeller = labeller
        self.options = options
        self.values = dict(zip(labeller.settings.classes, values, strict=True))
        self.tally = Counter[str]()
        self.evaluation = Evaluation(labeller.settings.classes)

    def columns(self) -> dict[str, pa.DataType]:
        label_type = arrow_type(types_of(self.values.values()))
        columns = {"prediction": label_type, "confidence": pa.float64()}
        if self.options.probabilities:
            columns |= {f"p_{label}": pa.float64() for label in self.values}
        if self.labeller.has_nearest:
            columns["nearest_text"] = pa.string()
            if self.labeller.pool.rows["label"].count():
                columns["nearest_label"] = label_type
            columns["nearest_similarity"] = pa.float64()
        return columns

    def chunks(self, source: Input) -> Iterator[Chunk]:
        names = list(self.columns())
        decided = pl.col("confidence") >= self.options.threshold
        with progress("rows", source.rows) as bar:
            for chunk, rows in source.read():
                found = self.labeller.label(rows)
                if rows["label"].count():
                    self.evaluation.add(rows["label"], found.with_columns(decided=decided), self.labeller.in_pool(rows))
                self.tally["empty"] += rows["text"].null_count()
                self.tally["shortened"] += int(found["shortened"].sum())
                self.tally["undecided"] += len(found.filter(~decided))
                shown = found.select(names).with_columns(
                    pl.when(decided).then("prediction"),
                    pl.col(pl.Float32).cast(pl.Float64).round(6),
                    pl.col("^nearest_text$").str.head(EVIDENCE_CHARACTERS),
                )
                yield Chunk(chunk.numbers, [*chunk.columns, *map(self._cells, shown)])
                bar.update(len(rows))

    def summarise(self, rows: int) -> None:
        notes = {
            "empty": "have no text, and are kept with no prediction",
            "shortened": "were shortened to fit the model",
            "undecided": f"are under the threshold of {self.options.threshold:g}, and are left undecided",
        }
        for name, note in notes.items():
            if self.tally[name]:
                log.warning("%s of %s rows %s.", f"{self.tally[name]:,}", f"{rows:,}", note)
        to_stdout = self.options.output == "-"
        place = "" if to_stdout else f" into {self.options.output}"
        log.info("Labelled %s rows with %s%s.", f"{rows:,}", self.labeller.settings.method, place)
        self.evaluation.show(to_stderr=to_stdout)

    def _cells(self, column: pl.Series) -> list[Any]:
        cells = column.to_list()
        return list(map(self.values.get, cells)) if column.name in LABEL_COLUMNS else cells
