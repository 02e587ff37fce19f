"""Open a file of sentences or texts, whatever its format."""

from itertools import islice

import polars as pl

from parc.datasets.words.conll_file import ConllFile
from parc.datasets.words.conllu_file import ConlluFile
from parc.datasets.words.documents import rows_of_documents
from parc.datasets.words.entities import is_entity_tag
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
MOST_COLUMNS = 5  # in a CoNLL file that only its content shows to be one

WordFile = ConlluFile | ConllFile | TableOfTexts


def open_words(file: TableFile, kind: str | None) -> WordFile:
    """`kind` is that of the gold tags to read, if any. A .txt or .tsv file may be in either CoNLL format too."""
    check_readable(file)
    suffix = file.path.suffix.lower()
    if FORMATS.get(suffix, "txt") not in ("txt", "tsv"):
        return TableOfTexts(file, kind)
    check_is_text(file)
    lines = [line.strip() for line in islice(file.lines(), SURVEYED_LINES)]
    lines = [line for line in lines if line and not line.startswith("#")]
    if suffix in CONLLU_SUFFIXES or _most(list(map(is_conllu_row, lines))):
        return ConlluFile(file, kind)
    if suffix in CONLL_SUFFIXES or _most(list(map(_is_word_with_tag, lines))):
        return ConllFile(file, kind)
    return TableOfTexts(file, kind)


def read_sentences(file: TableFile, kind: str) -> pl.DataFrame:
    """A row for each."""
    rows = rows_of_documents(open_words(file, kind).documents())
    if rows.is_empty():
        raise ParcError(f"{file.name} has no sentences. Check the file.")
    return rows


def _most(marks: list[bool]) -> bool:
    return sum(marks) > 0.8 * len(marks)


def _is_word_with_tag(line: str) -> bool:
    _, *others = line.split()
    return len(others) < MOST_COLUMNS and any(is_entity_tag(cell) or cell in UNIVERSAL_TAGS for cell in others)
