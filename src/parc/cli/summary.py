"""`parc summary`: each label's share, accuracy, and what is left to check."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from parc.cli.destination import STDOUT, check_destination, destination
from parc.cli.labelled_file import LabelledFile, answers_in
from parc.errors import ParcError
from parc.formats.writing import WRITABLE, WRITABLE_SUFFIXES
from parc.review.summary import wording
from parc.review.summary.drawn import Answers
from parc.review.summary.figures import Summary, summarise
from parc.review.summary.page import write_page
from parc.review.summary.table import write_table
from parc.text import name_key

PAGE = "page"
KINDS = WRITABLE_SUFFIXES | {".html": PAGE, ".htm": PAGE, ".json": "json", ".txt": "tsv", "": "csv"}
MAX_COLUMNS = 10  # after --by

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SummaryRequest:
    file: LabelledFile
    output: str
    checked: Sequence[str]
    random: bool
    by: Sequence[str]
    accuracy: float

    def __post_init__(self) -> None:
        if self.suffix not in KINDS:
            raise ParcError(
                f"Cannot write {self.suffix} files. End -o in .html for a page, or for a table in one of: "
                f"{', '.join(WRITABLE)}."
            )
        if not 0 < self.accuracy < 1:
            raise ParcError(f"--accuracy is {self.accuracy:g}. Give a fraction above 0 and under 1, such as 0.9.")
        if len(self.by) > MAX_COLUMNS:
            raise ParcError(f"--by is given {len(self.by)} times, and the limit is {MAX_COLUMNS}. Make two summaries.")

    @property
    def suffix(self) -> str:
        return Path(self.output).suffix.lower()


def summarise_file(request: SummaryRequest) -> None:
    if request.random and not request.checked:
        log.warning("There is no --checked, so --random is not used.")
    check_destination(request.output, request.file.files_read | {"answers": list(request.checked)})
    quoted = [request.file.path, *request.file.labels, *request.checked]
    columns = list({name_key(column): column for column in request.by}.values())
    kind = KINDS[request.suffix]
    with request.file.opened() as labelled, destination(request.output, quoted) as path:
        answers = Answers(answers_in(request.checked, labelled), request.random) if request.checked else None
        if request.random and answers and not answers.has_tables:
            log.warning("parc review has marked which answers are a random sample, so --random is not used.")
        summary = summarise(labelled, answers, columns, request.accuracy)
        if kind == PAGE:
            write_page(path, summary, Path(labelled.file.name).name)
        else:
            write_table(path, kind, summary, labelled.parts[0].table)
    _report(summary, request.output)
    if not summary.is_checked:
        log.info("To correct the counts, give --checked the answers to a parc review of this file.")


def _report(summary: Summary, output: str) -> None:
    for caution in wording.cautions(summary):
        log.warning("%s", caution)
    log.info("%s", wording.basis(summary))
    for line in wording.largest_shares(summary):
        log.info("%s", line)
    if summary.is_checked:
        log.info("%s", wording.accuracy(summary))
    if summary.triage:
        log.info("%s", wording.threshold(summary.triage))
    for note in wording.notes(summary):
        log.info("%s", note)
    if output != STDOUT:
        log.info("Wrote %s.", output)
