"""CoNLL-U, the format of Universal Dependencies. What is read is written back as it was."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from parc.formats.file import TableFile
from parc.formats.line_blocks import Line, line_blocks, malformed

ID, FORM, LEMMA, UPOS, XPOS, FEATS, HEAD, DEPREL, DEPS, MISC = range(10)
COLUMNS = 10
EMPTY = "_"
NO_WORD = re.compile(r"[0-9]+[-.][0-9]+")  # the id of a multi-word token, or of an empty node

Row = list[str]


@dataclass(frozen=True)
class ConlluSentence:
    comments: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # where in the file each word is

    @property
    def words(self) -> list[Row]:
        return [row for row in self.rows if row[ID].isdecimal()]

    def comment(self, key: str) -> str | None:
        """The value in `# key = value`."""
        for comment in self.comments:
            name, _, value = comment.removeprefix("#").partition("=")
            if name.strip() == key:
                return value.strip()
        return None

    def __str__(self) -> str:
        return "".join(f"{line}\n" for line in [*self.comments, *map("\t".join, self.rows), ""])


def is_conllu_row(line: str) -> bool:
    return line.count("\t") == COLUMNS - 1 and line[0].isdecimal()


def read_conllu(file: TableFile) -> Iterator[ConlluSentence]:
    for block in line_blocks(file):
        yield _sentence(file, block)


def attributes_in(misc: str) -> dict[str, str]:
    return {name: value for name, _, value in (entry.partition("=") for entry in misc.split("|"))}


def with_attribute(misc: str, name: str, value: str) -> str:
    others = [entry for entry in misc.split("|") if entry != EMPTY and entry.partition("=")[0] != name]
    return "|".join([*others, f"{name}={value}"])


def _sentence(file: TableFile, block: list[Line]) -> ConlluSentence:
    sentence = ConlluSentence()
    for number, line in block:
        if line.startswith("#"):
            sentence.comments.append(line.rstrip("\t"))  # a spreadsheet fills each line up with tabs
            continue
        row = [cell or EMPTY for cell in line.rstrip(" ").split("\t")]
        if len(row) != COLUMNS:
            raise malformed(file, number, f"CoNLL-U has {COLUMNS} columns with tabs between them, not {len(row)}")
        due = len(sentence.lines) + 1
        if row[ID] == str(due):
            sentence.lines.append(number)
        elif not NO_WORD.fullmatch(row[ID]):
            hint = ". Put an empty line after each sentence" if row[ID] == "1" else ""
            raise malformed(file, number, f"the word's id is {row[ID][:20]!r}, where {due} is due{hint}")
        sentence.rows.append(row)
    return sentence
