"""`parc align`: the links between the words of each pair of sentences."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

import pyarrow as pa

from parc.alignment.word_links import BLOCK_PAIRS, Aligner, as_pharaoh
from parc.cli.destination import STDOUT, check_destination, destination
from parc.cli.files import readable
from parc.datasets.reader import RowReader
from parc.datasets.words.segmentation import split_words
from parc.datasets.words.sentences import as_read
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
        count = sum(1 for _ in _pairs(file))  # any fault shows before the work
        rows = _aligned(file, request.tokenize, aligner, engine, count)
        if kind in WRITABLE:
            columns = [Column(name, pa.string()) for name in ("words", "words_b", "links")]
            write_rows(path, kind, columns, in_chunks(enumerate(rows, 1), len(columns)))
        else:
            with path.open("w", encoding="utf-8", newline="") as output:
                output.writelines(f"{links}\n" for *_, links in rows)
    log.info("Aligned %s pairs%s.", f"{count:,}", "" if request.output == STDOUT else f" into {request.output}")


def _aligned(file: TableFile, tokenize: bool, aligner: Aligner, engine: Engine, count: int) -> Iterator[list[str]]:
    split = split_words if tokenize else str.split
    with progress("pairs", count) as bar:
        for block in batched(_pairs(file), BLOCK_PAIRS, strict=False):
            pairs = [(split(text), split(text_b)) for text, text_b in block]
            read = [(list(map(as_read, words)), list(map(as_read, words_b))) for words, words_b in pairs]
            for (words, words_b), links in zip(pairs, aligner.links(engine, read), strict=True):
                yield [" ".join(words), " ".join(words_b), as_pharaoh(links)]
            bar.update(len(block))


def _pairs(file: TableFile) -> Iterator[tuple[str, str]]:
    check_readable(file)
    is_text = FORMATS.get(file.path.suffix.lower(), "txt") == "txt"
    if is_text and SIDES_APART in next((line for line in file.lines() if line.strip()), ""):
        for number, line in enumerate(file.lines(), 1):
            if line.strip() and line.count(SIDES_APART) != 1:
                raise malformed(file, number, f"a line has one {SIDES_APART} between the two sentences")
            text, _, text_b = line.partition(SIDES_APART)
            yield text, text_b
        return
    reader = RowReader.open(file, pair=True)
    for chunk in reader.table.chunks():
        for row in chunk.rows():
            yield as_text(row[reader.text]) or "", as_text(row[reader.text_b or 0]) or ""
