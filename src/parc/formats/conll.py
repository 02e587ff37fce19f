"""CoNLL and IOB files: a word on each line, with any further columns. Which column is which is read off the top."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from parc.formats.file import TableFile
from parc.formats.line_blocks import Line, line_blocks, malformed

SURVEYED_SENTENCES = 300
DOCUMENT_START = "-DOCSTART-"
NAME_OF_WORDS = re.compile(r"(?:word|token|form|text)s?", re.IGNORECASE)
NAME_OF_TAGS = re.compile(r"[a-z_-]*(?:tag|label|ner|pos|class|entity)[a-z_-]*", re.IGNORECASE)
NO_WORD = re.compile(r"[0-9]+|O|[BI]-[A-Za-z_]+")  # a number or a tag, in a column before the words
MOST = 0.9  # of a column's cells, which say what it is
WORD_COMMA_TAG = re.compile(r"\S+[,;](?:O|[BI]-\w+|[A-Z]{3,5})")


@dataclass(frozen=True)
class ConllSentence:
    comments: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # where in the file each row is


@dataclass(frozen=True)
class Layout:
    separator: str = "\t"  # or a space, which stands for any number of them
    word: int = 0  # the column
    width: int = 1  # of most lines

    def cells(self, line: str) -> list[str]:
        if self.separator == " ":
            return re.split("[ \t]+", line.strip(" \t"))
        return [cell.strip(" ") for cell in line.rstrip("\t ").split("\t")]

    def is_comment(self, line: str) -> bool:
        """For a line before a sentence's first word. "#" and "#hashtag" are words."""
        if self.word and line.startswith("#"):
            return True
        if line.startswith("# "):
            is_row = self.separator == " " and len(self.cells(line)) == self.width
            return not is_row or "=" in line or line.startswith("# new") or line[2:].strip().isdecimal()
        return line.startswith(DOCUMENT_START)

    def lines_of(self, sentence: ConllSentence) -> str:
        return "".join(f"{line}\n" for line in [*sentence.comments, *map(self.separator.join, sentence.rows), ""])


def layout_of(file: TableFile) -> Layout:
    blocks = list(islice(line_blocks(file), SURVEYED_SENTENCES))
    sentences = [[line for _, line in block if not line.startswith(("#", DOCUMENT_START))] for block in blocks]
    lines = [line for sentence in sentences for line in sentence]
    if not lines:
        return Layout()
    if sum(bool(WORD_COMMA_TAG.fullmatch(line)) for line in lines) > MOST * len(lines):
        raise malformed(file, blocks[0][0][0], "put a tab or a space between a word and its tag")
    has_spaces = sum(" " in line.strip() and "\t" not in line.strip() for line in lines) > len(lines) / 2
    layout = Layout(" " if has_spaces else "\t")
    width = Counter(len(layout.cells(line)) for line in lines).most_common(1)[0][0]
    rows = [layout.cells(line) for line in lines if not _is_header(layout, line)]
    word = next((at for at in range(width) if _holds_words([row[at] for row in rows if len(row) > at])), 0)
    return Layout(layout.separator, word, width)


def read_conll(file: TableFile, layout: Layout) -> Iterator[ConllSentence]:
    for number, block in enumerate(line_blocks(file)):
        yield _sentence(file, layout, block, may_have_header=number == 0)


def _sentence(file: TableFile, layout: Layout, block: list[Line], may_have_header: bool) -> ConllSentence:
    sentence = ConllSentence()
    for number, line in block:
        if not sentence.rows and (layout.is_comment(line) or (may_have_header and _is_header(layout, line))):
            sentence.comments.append(line)
            continue
        row = layout.cells(line)
        if len(row) <= layout.word or not row[layout.word]:
            raise malformed(file, number, "the line has no word")
        if layout.separator == " " and len(row) != layout.width:
            raise malformed(
                file,
                number,
                f"the line has {len(row)} columns, and most have {layout.width}. If a word may hold a space, put tabs "
                "between the columns",
            )
        sentence.rows.append(row)
        sentence.lines.append(number)
    return sentence


def _is_header(layout: Layout, line: str) -> bool:
    names = layout.cells(line)
    return any(map(NAME_OF_WORDS.fullmatch, names)) and any(map(NAME_OF_TAGS.fullmatch, names))


def _holds_words(cells: Sequence[str]) -> bool:
    return sum(bool(NO_WORD.fullmatch(cell)) for cell in cells) < MOST * len(cells)
