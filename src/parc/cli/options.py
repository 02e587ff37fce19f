"""From the options of `parc classify` to a fitted labeller."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from parc.classifier.labeller import Settings, default_method
from parc.data.own import File, read_rows
from parc.data.rows import make_rows
from parc.data.tables import FORMATS, NoColumn, open_table
from parc.data.text import tidy
from parc.errors import ParcError
from parc.methods.table import method_named

CHOICES = ("model", "retriever", "k", "pattern", "freeze", "epochs", "seed")  # each is an axis of some methods
FITTING = ("pool", "labels", "method", "verbalizer", "bitext", *CHOICES)
AXES = {name: name for name in CHOICES} | {"verbalizer": "pattern"}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Options:
    input: str
    output: str
    pool: str | None
    labels: str | None
    text_column: str
    text_b_column: str | None
    label_column: str | None
    ignore_gold: bool
    method: str | None
    model: str | None
    retriever: str | None
    k: int | None
    pattern: str | None
    verbalizer: list[str] | None
    freeze: int | None
    epochs: int | None
    seed: int | None
    bitext: str | None
    precision: str
    probabilities: bool
    threshold: float
    encoding: str | None
    sheet: str | None
    pool_text_column: str | None
    pool_encoding: str | None
    pool_sheet: str | None
    format: str | None
    save: Path | None
    load: Path | None
    cache: bool

    def __post_init__(self) -> None:
        given = [name for name in FITTING if getattr(self, name) not in (None, [])]
        if self.load and given:
            raise ParcError(f"A saved classifier has its own settings, so --load does not go with --{given[0]}.")
        if not (self.load or self.pool or self.labels):
            raise ParcError("Give labelled examples with --pool FILE, or the labels' names with --labels a,b,c.")


def settings_of(options: Options, input_has_pairs: bool) -> tuple[Settings, pl.DataFrame]:
    descriptions = _labels(options.labels) if options.labels else {}
    pool = _pool(options, sorted(descriptions) or None) if options.pool else make_rows([])
    classes = sorted(descriptions or pool["label"].drop_nulls().unique())
    if not classes:
        raise ParcError(f"{options.pool} has no column 'label'. Name it with --label-column, or give --labels a,b,c.")
    method = options.method or default_method(pool)
    for name, axis in AXES.items():
        unused = axis not in method_named(method).axes and not (name == "model" and options.retriever == "pooling")
        if unused and getattr(options, name) not in (None, []):
            log.warning("The method %s has no use for --%s. Choose another with --method.", method, name)
    pair = pool["text_b"].count() > 0 if options.pool else input_has_pairs
    chosen = {name: value for name in CHOICES if (value := getattr(options, name)) is not None}
    words = dict(map(_word, options.verbalizer or []))
    return Settings(method, classes, pair, words=words, descriptions=descriptions, **chosen), pool


def bitext_of(options: Options) -> pl.DataFrame | None:
    return read_rows(File(options.bitext), None, pair=True, own_ids=False) if options.bitext else None


def _word(entry: str) -> tuple[str, str]:
    label, _, word = entry.rpartition("=")
    if not (label.strip() and word.strip()):
        raise ParcError(f"--verbalizer takes LABEL=WORD, not {entry!r}.")
    return label, word


def pool_file(file: File, own_column: str | None) -> File:
    """`file` names the input's text column, which may be meant for the input alone."""
    file = replace(file, text_column=own_column or file.text_column)
    with _about_the_pool():
        try:
            open_table(Path(file.path), file.text_column, file.encoding, file.sheet).require(file.text_column, "")
        except NoColumn:
            file = replace(file, text_column=own_column or "text")
            open_table(Path(file.path), file.text_column, file.encoding, file.sheet)
    return file


@contextmanager
def _about_the_pool() -> Iterator[None]:
    try:
        yield
    except ParcError as error:
        raise ParcError(re.sub("--(text-column|encoding|sheet)", r"--pool-\1", str(error))) from None


def _pool(options: Options, labels: list[str] | None) -> pl.DataFrame:
    assert options.pool is not None
    columns = options.text_column, options.text_b_column, options.label_column
    file = pool_file(File(options.pool, *columns, options.pool_encoding, options.pool_sheet), options.pool_text_column)
    with _about_the_pool():
        pool = read_rows(file, labels, own_ids=False)
        if pool["label"].count() and method_named(options.method or "auto").labelled and pool["label"].null_count():
            read_rows(file, labels, labelled=True, own_ids=False)  # names the first row with no label, if it has text
    if empty := pool["text"].null_count():
        log.warning("%s: %d of %d rows have no text, and are left out of the pool.", file.path, empty, len(pool))
    return pool


def _labels(given: str) -> dict[str, str]:
    """Each label and its description, from a list with commas or from a file."""
    path = Path(given)
    if (
        "," in given
        and not (len(given) < 255 and path.is_file())
        or not (path.suffix.lower() in FORMATS or path.is_file())
    ):
        entries = [(name, "") for name in given.split(",")]
    else:
        table = open_table(path, "label")
        name, description = table.require("label", "labels"), table.find("description")
        entries = []
        for chunk in table.chunks:
            names = [text or "" for text in chunk.texts(name)]
            if table.format == "txt":  # label: description
                entries += [re.split(r":\s|\t|$", line, maxsplit=1) for line in names]  # type: ignore[misc]
            else:
                texts = chunk.texts(description) if description is not None else [None] * len(names)
                entries += [(label, text or "") for label, text in zip(names, texts, strict=True)]
    labels = {label: tidy(text) or label for name, text in entries if (label := tidy(name))}
    if len(labels) < 2:
        raise ParcError(f"--labels {given} gives fewer than two labels. List them with commas, or name a file of them.")
    return labels
