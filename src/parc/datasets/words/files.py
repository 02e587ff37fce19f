"""Open a file of sentences or texts, whatever its format."""

import re
from itertools import islice

import polars as pl

from parc.datasets.words.conll_file import ConllFile
from parc.datasets.words.conllu_file import ConlluFile
from parc.datasets.words.documents import rows_of_documents
from parc.datasets.words.table_file import TableOfTexts
from parc.datasets.words.trees import UNIVERSAL_TAGS
from parc.errors import ParcError
from parc.formats.conllu import is_conllu_row
from parc.formats.file import TableFile
from parc.formats.reading import FORMATS, check_readable
from parc.formats.signatures import check_is_text

CONLLU_SUFFIXES = (".conllu", ".conllx")
CONLL_SUFFIXES = (".conll", ".iob", ".iob2", ".bio", ".bioes")
SURVEYED_LINES = 200
# For a CoNLL file that only its content shows to be one.
FEWEST_LINES = 3
MOST_COLUMNS = 6
ENTITY_TAG = re.compile(r"O|[BIESLU]-[A-Z]\w*")
PENN_TAG = re.compile(r"[A-Z]{1,5}\$?|[.,:]")

WordFile = ConlluFile | ConllFile | TableOfTexts


def open_words(file: TableFile, kind: str | None) -> WordFile:
    """`kind` is that of the gold tags to read, if any. A .txt or .tsv file may be in either CoNLL format too."""
    check_readable(file)
    suffix = file.path.suffix.lower()
    if FORMATS.get(suffix, "txt") not in ("txt", "tsv"):
        return TableOfTexts(file, kind)
    check_is_text(file)
    top = [line.strip() for line in islice(file.lines(), SURVEYED_LINES)]
    lines = [line for line in top if line and not line.startswith("#")]
    if suffix in CONLLU_SUFFIXES or (lines and all(map(is_conllu_row, lines[:FEWEST_LINES]))):
        return ConlluFile(file, kind)
    if suffix in CONLL_SUFFIXES or _have_a_column_of_tags(lines, has_empty_lines="" in top):
        return ConllFile(file, kind)
    return TableOfTexts(file, kind)


def read_sentences(file: TableFile, kind: str, to_test: bool = False) -> pl.DataFrame:
    """A row for each, as `rows_of_documents` gives them."""
    rows = rows_of_documents(open_words(file, kind).documents(), to_test)
    if not rows["text"].count():
        raise ParcError(f"{file.name} has no sentences. Check the file.")
    return rows


def _have_a_column_of_tags(lines: list[str], has_empty_lines: bool) -> bool:
    """Any capitals may be a part of speech, but only where there are sentences too."""
    rows = [line.split() for line in lines]
    if len(rows) < FEWEST_LINES or max(map(len, rows)) > MOST_COLUMNS:
        return False

    def is_tag(cell: str) -> bool:
        if cell in UNIVERSAL_TAGS or ENTITY_TAG.fullmatch(cell):
            return True
        return has_empty_lines and bool(PENN_TAG.fullmatch(cell))

    counts = [sum(is_tag(row[at]) for row in rows if len(row) > at) for at in range(1, MOST_COLUMNS)]
    return max(counts) > 0.8 * len(rows)
