"""`parc classify`: stream a file through a labeller, into a file that appears whole or not at all."""

import logging
import os
import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl
import pyarrow as pa

from parc.classifier.labeller import Labeller
from parc.classifier.saving import check_free, load_labeller, save_labeller
from parc.cli.evaluation import Evaluation
from parc.cli.options import Options, bitext_of, settings_of
from parc.data.files import atomic
from parc.data.own import Columns, File, with_labels
from parc.data.places import user_cache
from parc.data.progress import progress
from parc.data.rows import joined
from parc.data.tables import FORMATS, Chunk, Table, open_table
from parc.data.text import label_key
from parc.data.writers import WRITERS, Column, arrow_type, check_fits_workbook, kinds_of
from parc.errors import ParcError
from parc.models.engine import Engine

NEAREST = ("nearest_text", "nearest_label", "nearest_similarity")
EVIDENCE_CHARACTERS = 1000
SAMPLE = 200  # texts kept for the check of unknown tokens

log = logging.getLogger(__name__)


@dataclass
class Input:
    """The file to label. It is read twice: once to check it, and once to label it."""

    path: Path
    options: Options
    rows: int = 0
    longest: int = 0
    kinds: dict[int, set[type]] = field(default_factory=dict)
    sample: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return "standard input" if self.options.input == "-" else self.options.input

    def open(self, pair: bool | None = None) -> Columns:
        options = self.options
        table = open_table(self.path, options.text_column, options.encoding, options.sheet, self.name)
        gold = options.label_column if options.label_column and table.find(options.label_column) is not None else None
        columns = Columns.of(table, File(self.name, options.text_column, options.text_b_column, gold), pair)
        unwanted = options.ignore_gold or options.label_column and not gold
        return replace(columns, label=None) if unwanted else columns

    def read(self, classes: list[str], pair: bool) -> Iterator[tuple[Chunk, pl.DataFrame]]:
        columns = self.open(pair)
        for chunk in columns.table.chunks:
            rows = columns.rows(chunk)
            try:
                rows = with_labels(rows, classes, self.name)
            except ParcError as error:
                raise ParcError(f"{error} If that column is not gold labels, use --ignore-gold.") from None
            yield chunk, rows

    def check(self, classes: list[str], pair: bool) -> None:
        for number, (chunk, rows) in enumerate(self.read(classes, pair), 1):
            self.rows += len(rows)
            self.longest = max(self.longest, rows.select(pl.col("text").str.len_chars().max()).item() or 0)
            texts = joined(rows).drop_nulls()
            self.sample += texts.gather_every(1 + len(texts) * number // SAMPLE).to_list()[: SAMPLE // number]
            for at, values in enumerate(chunk.columns):
                self.kinds.setdefault(at, set()).update(kinds_of(values) if isinstance(values, list) else ())


def classify_file(options: Options) -> None:
    engine = Engine(user_cache() if options.cache else None, options.precision)
    with ExitStack() as stack:
        source = Input(stack.enter_context(readable(options.input)), options)
        first = source.open()
        kind = _output_format(options, first.table)
        if options.save:
            check_free(options.save)
        labeller = load_labeller(options.load, engine)[0] if options.load else None
        settings, pool = (
            (labeller.settings, labeller.pool.rows) if labeller else settings_of(options, first.text_b is not None)
        )
        if options.text_b_column and not settings.pair:
            raise ParcError("--text-b-column is for pairs, and this classifier was fitted on single texts.")
        source.check(settings.classes, settings.pair)
        if kind == "xlsx":
            check_fits_workbook(source.rows, source.longest)
        destination = stack.enter_context(_writable(options))
        labeller = labeller or Labeller(settings, engine, pool, bitext=bitext_of(options))
        if options.save:
            save_labeller(labeller, options.save)
        labeller.warn_of_unknown_tokens(source.sample, source.name)
        added, tally, evaluation = _added(labeller, options), Counter[str](), Evaluation(settings.classes)
        chunks = _labelled(source, labeller, added, tally, evaluation)
        WRITERS[kind](destination, _columns(source, first.table, added), chunks)
    _summarise(source, labeller, tally)
    evaluation.show(to_stderr=options.output == "-")


def _added(labeller: Labeller, options: Options) -> list[str]:
    nearest = [name for name in NEAREST if name != "nearest_label" or labeller.pool.rows["label"].count()]
    probabilities = [f"p_{label}" for label in labeller.settings.classes] if options.probabilities else []
    return ["prediction", "confidence", *probabilities, *(nearest if labeller.has_nearest else [])]


def _columns(source: Input, table: Table, added: list[str]) -> list[Column]:
    columns = [
        Column(
            name,
            table.types.types[at] if table.types else arrow_type(source.kinds.get(at, set())),
            table.format in ("csv", "tsv"),
        )
        for at, name in enumerate(table.header)
    ]
    for ours in added:
        name = ours
        while label_key(name) in {label_key(column.name) for column in columns}:
            name = f"parc_{name}"
        columns.append(Column(name, pa.string() if ours in ("prediction", *NEAREST[:2]) else pa.float64()))
    return columns


def _labelled(
    source: Input, labeller: Labeller, added: list[str], tally: Counter[str], evaluation: Evaluation
) -> Iterator[Chunk]:
    with progress("rows", source.rows) as bar:
        for chunk, rows in source.read(labeller.settings.classes, labeller.settings.pair):
            found = labeller.label(rows)
            decided = pl.col("confidence") >= source.options.threshold
            evaluation.add(rows["label"], found.with_columns(decided=decided))
            tally.update(empty=rows["text"].null_count(), shortened=int(found["shortened"].sum()))
            tally.update(undecided=len(found.filter(~decided)))
            shown = found.select(added).with_columns(
                pl.when(decided).then("prediction"),
                pl.col(pl.Float32).cast(pl.Float64).round(6),
                pl.col("^nearest_text$").str.head(EVIDENCE_CHARACTERS),
            )
            yield Chunk(chunk.numbers, [*chunk.columns, *(column.to_list() for column in shown)])
            bar.update(len(rows))


def _summarise(source: Input, labeller: Labeller, tally: Counter[str]) -> None:
    notes = {
        "empty": "have no text, and are kept with no prediction",
        "shortened": "were shortened to fit the model",
        "undecided": f"are under the threshold of {source.options.threshold:g}, and are left undecided",
    }
    for name, note in notes.items():
        if tally[name]:
            log.warning("warning: %s of %s rows %s.", f"{tally[name]:,}", f"{source.rows:,}", note)
    place = "" if source.options.output == "-" else f" into {source.options.output}"
    log.info("Labelled %s rows with %s%s.", f"{source.rows:,}", labeller.settings.method, place)


def _output_format(options: Options, table: Table) -> str:
    suffix = Path(options.output).suffix.lower()
    kind = options.format or (
        FORMATS.get(suffix, suffix) if suffix else table.format if table.format in ("tsv", "jsonl") else "csv"
    )
    if (kind := "tsv" if kind == "txt" else kind) not in WRITERS or suffix == ".xlsm":
        raise ParcError(f"Cannot write {options.format or suffix} files. Use one of: {', '.join(WRITERS)}.")
    return kind


@contextmanager
def readable(name: str) -> Iterator[Path]:
    """A pipe can be read only once, so it is copied to a file."""
    if name != "-" and not Path(name).is_fifo():
        yield Path(name)
        return
    with tempfile.NamedTemporaryFile() as copy:
        with sys.stdin.buffer if name == "-" else Path(name).open("rb") as pipe:
            shutil.copyfileobj(pipe, copy)
        copy.flush()
        yield Path(copy.name)


@contextmanager
def _writable(options: Options) -> Iterator[Path]:
    path = Path(options.output)
    for role in ("input", "pool", "labels", "bitext") if options.output != "-" and path.exists() else ():
        theirs = getattr(options, role)
        if theirs and os.access(theirs, os.F_OK) and path.samefile(theirs):
            raise ParcError(f"The output would overwrite the {role}, {theirs}. Choose another name for -o.")
    if path.is_dir():
        raise ParcError(f"The output {path} is a folder. Give -o a file's name.")
    if options.output != "-" and (path.is_file() or not path.exists()):
        with atomic(path.resolve()) as temporary:
            temporary.touch()  # a folder that cannot be written fails now, before the work
            yield temporary
        return
    with tempfile.NamedTemporaryFile() as held:
        yield Path(held.name)
        with nullcontext(sys.stdout.buffer) if options.output == "-" else path.open("wb") as stream:
            shutil.copyfileobj(held, stream)
            stream.flush()
