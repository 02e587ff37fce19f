"""The labelled file that `parc review` and `parc summary` read, and the options that they share."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from parc.cli.codebook import read_descriptions
from parc.cli.files import INPUT_OPTIONS, readable
from parc.formats.file import TableFile
from parc.review.answers import answers_file, read_answers
from parc.review.labelled import Labelled
from parc.storage.label_records import read_record
from parc.storage.places import user_cache


@dataclass(frozen=True)
class LabelledFile:
    """What is not given comes from the record that `parc classify` kept, or else from the file's own columns."""

    path: str
    labels: Sequence[str] = ()
    labels_sheet: str | None = None
    multi_label: bool = False
    other: str | None = None
    text_column: str | None = None
    text_b_column: str | None = None
    encoding: str | None = None
    sheet: str | None = None

    @property
    def files_read(self) -> dict[str, list[str]]:
        """By what they are for. A list of labels is among them, though it is no file."""
        return {"input": [self.path], "labels": list(self.labels)}

    @contextmanager
    def opened(self) -> Iterator[Labelled]:
        descriptions = read_descriptions(list(self.labels), self.labels_sheet)
        given = TableFile(Path(self.path), encoding=self.encoding, sheet=self.sheet, options=INPUT_OPTIONS)
        with readable(given) as file:
            record = read_record(user_cache(), file.path)
            text_column = self.text_column or (record.text_column if record else "text")
            text_b_column = self.text_b_column or (record.text_b_column if record else None)
            file = replace(file, text_column=text_column, text_b_column=text_b_column)
            yield Labelled(file, record, descriptions, self.multi_label, self.other)


def answers_in(paths: Sequence[str], labelled: Labelled) -> pl.DataFrame:
    """As `read_answers` gives them. A table may have the labelled file's names for its columns."""
    named = TableFile(Path(), labelled.file.text_column, labelled.file.text_b_column, options={})
    with ExitStack() as stack:
        files = [stack.enter_context(readable(replace(named, path=Path(path)))) for path in paths]
        encoded = [answers_file(file, labelled.file.encoding) for file in files]
        return read_answers(encoded, labelled.pair)
