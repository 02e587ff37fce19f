"""`parc align`: the links between the words of each pair of sentences."""

import logging
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa

from parc.alignment.texts import AlignedPair, align_texts
from parc.alignment.word_links import MAX_ALIGNED_WORDS, Aligner
from parc.cli.destination import STDOUT, check_destination, destination
from parc.cli.files import readable
from parc.datasets.reader import RowReader
from parc.datasets.words.segmentation import split_words
from parc.errors import ParcError
from parc.formats.file import TableFile
from parc.formats.line_blocks import malformed
from parc.formats.reading import FORMATS, check_readable
from parc.formats.table import as_text, in_chunks
from parc.formats.writing import WRITABLE, Column, write_rows
from parc.models.engine import Engine
from parc.progress import progress

SIDES_APART = "|||"  # as fast_align and awesome-align have them

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class AlignRequest:
    bitext: TableFile
    output: str
    tokenize: bool
    model: str
    layer: int | None
    threshold: float | None


def align_file(request: AlignRequest, precision: str, device: str) -> None:
    check_destination(request.output, {"bitext": [str(request.bitext.path)]})
    kind = FORMATS.get(Path(request.output).suffix.lower())
    if request.tokenize and kind not in WRITABLE:
        raise ParcError("With --tokenize, the links need their words beside them. End -o in .tsv or .jsonl.")
    engine = Engine(None, precision, device=device)
    aligner = Aligner.of(engine, request.model, request.layer, request.threshold)
    with readable(request.bitext) as file, destination(request.output, [file.path]) as path:
        split = split_words if request.tokenize else str.split
        ids = _checked_ids(file, split)
        pairs = align_texts(((text, text_b) for _, text, text_b in _pairs(file)), split, aligner, engine)
        with progress("pairs", len(ids)) as bar:
            bar.iterable = pairs
            _write(path, kind, zip(ids, bar, strict=True))
    log.info("Aligned %s pairs%s.", f"{len(ids):,}", "" if request.output == STDOUT else f" into {request.output}")


def _checked_ids(file: TableFile, split: Callable[[str], list[str]]) -> list[str]:
    """Any fault shows now, before the work."""
    ids = []
    for name, *texts in _pairs(file):
        if any(len(text) > MAX_ALIGNED_WORDS and len(split(text)) > MAX_ALIGNED_WORDS for text in texts):
            raise ParcError(f"{file.name}: pair {name} has over {MAX_ALIGNED_WORDS:,} words. Cut it into sentences.")
        ids.append(name)
    return ids


def _write(path: Path, kind: str | None, pairs: Iterable[tuple[str, AlignedPair]]) -> None:
    if kind in WRITABLE:
        columns = [Column(name, pa.string()) for name in ("id", *AlignedPair._fields)]
        rows = ([name, " ".join(pair.words), " ".join(pair.words_b), pair.links] for name, pair in pairs)
        write_rows(path, kind, columns, in_chunks(enumerate(rows, 1), len(columns)))
    else:
        with path.open("w", encoding="utf-8", newline="") as output:
            output.writelines(f"{pair.links}\n" for _, pair in pairs)


def _pairs(file: TableFile) -> Iterator[tuple[str, str, str]]:
    """Each after its id, or else its line's number."""
    check_readable(file)
    is_text = FORMATS.get(file.path.suffix.lower(), "txt") == "txt"
    if is_text and SIDES_APART in next((line for line in file.lines() if line.strip()), ""):
        for number, line in enumerate(file.lines(), 1):
            if line.strip() and line.count(SIDES_APART) != 1:
                raise malformed(file, number, f"a line has one {SIDES_APART} between the two sentences")
            text, _, text_b = line.partition(SIDES_APART)
            yield str(number), text, text_b
        return
    reader = RowReader.open(file, pair=True)
    assert reader.text_b is not None
    for chunk in reader.table.chunks():
        for number, row in zip(chunk.numbers, chunk.rows(), strict=True):
            name = None if reader.id is None else as_text(row[reader.id])
            yield name or str(number), as_text(row[reader.text]) or "", as_text(row[reader.text_b]) or ""
