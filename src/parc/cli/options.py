"""From the options of `parc classify` to a labeller's settings and its pool."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from parc.cli.files import INPUT_OPTIONS, PoolFiles, readable
from parc.datasets.labels import as_integers, warn_of_misspelt_labels, with_labels
from parc.datasets.lexicon import read_codebook
from parc.datasets.reader import RowReader
from parc.datasets.rows import make_rows
from parc.errors import ParcError
from parc.estimators.labeller import Settings, default_method
from parc.formats.file import TableFile
from parc.formats.reading import COMPRESSED, FORMATS, OTHER_FORMATS
from parc.methods.table import method_named
from parc.text import label_key, tidy

CHOICES = ("model", "retriever", "k", "pattern", "freeze", "epochs", "seed", "prefix")
FITTING = ("pool", "labels", "method", "verbalizer", "bitext", *CHOICES)
FITTING += ("pool_text_column", "pool_encoding", "pool_sheet", "labels_sheet")
LONGEST_PATH = 255

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    input: str
    output: str
    pool: list[str] | None
    labels: list[str] | None
    text_column: str
    text_b_column: str | None
    label_column: str | None
    ignore_gold: bool
    method: str | None
    model: str | None
    retriever: str | None
    prefix: str | None
    k: int | None
    pattern: str | None
    verbalizer: list[str] | None
    freeze: int | None
    epochs: int | None
    seed: int | None
    bitext: list[str] | None
    precision: str
    device: str
    probabilities: bool
    threshold: float
    encoding: str | None
    sheet: str | None
    pool_text_column: str | None
    pool_encoding: str | None
    pool_sheet: str | None
    labels_sheet: str | None
    format: str | None
    save: Path | None
    load: Path | None
    cache: bool

    def __post_init__(self) -> None:
        given = [name.replace("_", "-") for name in FITTING if self.has(name)]
        if self.load and given:
            raise ParcError(f"A saved classifier has its own settings, so --load does not go with --{given[0]}.")
        if not (self.load or self.pool or self.labels):
            raise ParcError("Give labelled examples with --pool FILE, or the labels' names with --labels a,b,c.")

    def has(self, name: str) -> bool:
        return getattr(self, name) not in (None, [])

    @property
    def input_file(self) -> TableFile:
        columns = self.text_column, self.text_b_column, self.label_column
        return TableFile(Path(self.input), *columns, self.encoding, self.sheet, INPUT_OPTIONS)

    @property
    def pool_files(self) -> PoolFiles:
        return PoolFiles(self.pool or [], self.input_file, self.pool_text_column, self.pool_encoding, self.pool_sheet)


def settings_of(options: Options, input_has_pairs: bool) -> tuple[Settings, pl.DataFrame, list[Any]]:
    """The settings, the pool, and the classes as a typed format should have them."""
    descriptions = _descriptions(options)
    with options.pool_files.opened() as readers:
        pool = _pool(readers, sorted(descriptions) or None, options.method)
        classes = sorted(descriptions or pool["label"].drop_nulls().unique())
        if not classes:
            name = readers[0].table.file.name
            raise ParcError(f"{name} has no column 'label'. Name it with --label-column, or give --labels a,b,c.")
        values = _typed_classes(classes, readers)
    settings = Settings(
        method=options.method or default_method(pool),
        classes=classes,
        pair=pool["text_b"].count() > 0 if options.pool else input_has_pairs,
        words=dict(map(_word, options.verbalizer or [])),
        descriptions=descriptions,
        **{name: getattr(options, name) for name in CHOICES if options.has(name)},
    )
    for name in filter(options.has, settings.unused()):
        log.warning("The method %s has no use for --%s. Choose another with --method.", settings.method, name)
    return settings, pool, values


def bitext_of(options: Options) -> pl.DataFrame | None:
    parts = []
    for path in options.bitext or []:
        with readable(TableFile(Path(path), options={})) as file:
            parts.append(RowReader.open(file, pair=True).read_all(None, own_ids=False))
    return pl.concat(parts) if parts else None


def _word(entry: str) -> tuple[str, str]:
    label, _, word = entry.rpartition("=")
    if not (label.strip() and word.strip()):
        raise ParcError(f"--verbalizer takes LABEL=WORD, not {entry!r}.")
    return label, word


def _pool(readers: list[RowReader], classes: list[str] | None, method: str | None) -> pl.DataFrame:
    if not readers:
        return make_rows([])
    names = " and ".join(reader.table.file.name for reader in readers)
    parts = [reader.read_all(classes, own_ids=False) for reader in readers]
    if len({part["text_b"].count() > 0 for part in parts}) > 1:
        raise ParcError(f"Of the pools {names}, only some hold pairs of texts. Give pools of one kind.")
    needs_labels = method_named(method or "auto").labelled and any(part["label"].count() for part in parts)
    for reader, part in zip(readers, parts, strict=True):
        if needs_labels and part["label"].null_count():
            RowReader.of(reader.table, labelled=True).read_all(classes, labelled=True, own_ids=False)  # names the row
        if empty := part["text"].null_count():
            name = reader.table.file.name
            log.warning("%s: %d of %d rows have no text, and are left out of the pool.", name, empty, len(part))
    pool = pl.concat(parts)
    if len(parts) > 1:
        numbered = pool.with_row_index("line", 1).with_columns(id=pl.col("line").cast(pl.String))
        pool = with_labels(numbered, classes, f"{names} together").drop("line")
    warn_of_misspelt_labels(pool["label"], names)
    return pool


def _typed_classes(classes: list[str], readers: list[RowReader]) -> list[Any]:
    """Whole numbers are integers, unless a format with types has them as strings."""
    integers = as_integers(classes)
    if integers is None and classes != ["False", "True"]:
        return classes
    types: set[type] = set()
    for reader in readers:
        if reader.label is not None and reader.table.format not in ("csv", "tsv"):
            types.update(map(type, next(reader.table.chunks()).values(reader.label)))
    types.discard(type(None))
    if integers is not None:
        return classes if types == {str} else integers
    return [False, True] if types == {bool} else classes


def _descriptions(options: Options) -> dict[str, str]:
    """Each label and its description, from lists with commas or from files."""
    descriptions: dict[str, str] = {}
    files = [given for given in options.labels or [] if _names_a_file(given)]
    for given in options.labels or []:
        if given in files:
            file = TableFile(Path(given), sheet=options.labels_sheet, options={"sheet": "--labels-sheet"})
            with readable(file) as copy:
                descriptions |= read_codebook(copy)
        else:
            descriptions |= {label: label for label in map(tidy, given.split(",")) if label}
    if options.labels_sheet and not files:
        log.warning("--labels names no file, so --labels-sheet is not used.")
    if options.labels and len(descriptions) < 2:
        given = " ".join(options.labels)
        raise ParcError(f"--labels {given} gives fewer than two labels. List them with commas, or name a file of them.")
    if len(set(map(label_key, descriptions))) < len(descriptions):
        raise ParcError(f"--labels must list different labels, and has one twice: {', '.join(descriptions)[:200]}.")
    return descriptions


def _names_a_file(given: str) -> bool:
    path = Path(given)
    if len(given.encode(errors="replace")) < LONGEST_PATH and (path.is_file() or path.is_fifo()):
        return True
    return "," not in given and path.suffix.lower() in (*FORMATS, *COMPRESSED, *OTHER_FORMATS)
