"""Files with a word on each line, and an empty line after each sentence."""

from collections.abc import Iterator

from parc.errors import ParcError
from parc.formats.file import BYTE_ORDER_MARK, TableFile
from parc.text import MAX_WORDS

Line = tuple[int, str]  # its number, and its text


def line_blocks(file: TableFile) -> Iterator[list[Line]]:
    block: list[Line] = []
    for number, line in enumerate(file.lines(), 1):
        line = line.rstrip("\r\n").removeprefix(BYTE_ORDER_MARK)  # joined files have a mark each
        if line.strip(" \t"):
            block.append((number, line))
        elif block:
            yield block
            block = []
        if len(block) > MAX_WORDS:
            raise malformed(
                file, block[0][0], f"the sentence has over {MAX_WORDS:,} lines. Put an empty line after each sentence"
            )
    if block:
        yield block


def malformed(file: TableFile, line: int, fault: str) -> ParcError:
    return ParcError(f"{file.name}, line {line}: {fault}.")
