"""`parc review`: draw rows from a labelled file, for a speaker to label."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from parc.cli.destination import check_destination, destination
from parc.cli.labelled_file import LabelledFile, answers_in
from parc.errors import ParcError
from parc.review.answers import PAGE_SUFFIXES, RANDOM
from parc.review.drawing import Plan, draw
from parc.review.labelled import Labelled
from parc.review.questions import Questions
lazy from parc.review.page import write_page
lazy from parc.review.workbook import write_workbook

WORKBOOK_SUFFIX = ".xlsx"

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ReviewRequest:
    file: LabelledFile
    output: str
    rows: int
    teach: int | None
    seed: int
    checked: Sequence[str]

    def __post_init__(self) -> None:
        if not self.is_workbook and Path(self.output).suffix.lower() not in PAGE_SUFFIXES:
            raise ParcError(
                f"A review is a page or a workbook, so -o must end in .html or .xlsx, unlike {self.output}."
            )
        if self.teach is not None and self.teach > self.rows:
            raise ParcError(f"--teach {self.teach} is more than the {self.rows} rows in all. Raise --rows.")

    @property
    def is_workbook(self) -> bool:
        return Path(self.output).suffix.lower() == WORKBOOK_SUFFIX


def review_file(request: ReviewRequest) -> None:
    check_destination(request.output, request.file.files_read | {"answers": list(request.checked)})
    quoted = [request.file.path, *request.file.labels]
    with request.file.opened() as labelled, destination(request.output, quoted) as path:
        questions = _questions(labelled, request)
        if request.is_workbook:
            write_workbook(path, questions)
        else:
            write_page(path, questions, Path(request.output).stem)
    _report(questions, labelled, request)


def _questions(labelled: Labelled, request: ReviewRequest) -> Questions:
    teach = request.teach
    if teach is None:
        teach = 0 if labelled.pair else request.rows // 2  # nothing is learnt from checked pairs
    answered = []
    if request.checked:
        answered = answers_in(request.checked, labelled).drop_nulls("label")["key"].to_list()
    rows = draw(labelled.batches(), Plan(request.rows, teach, request.seed), answered)
    if rows.is_empty():
        raise ParcError(f"Every row of {labelled.file.name} has been checked, so there is nothing to ask.")
    if len(labelled.codebook.classes) < (1 if labelled.codebook.multi_label else 2):
        raise ParcError(f"{labelled.file.name} shows too few labels to choose among. Give them all with --labels.")
    return Questions(rows, labelled.codebook, labelled.identity, labelled.pair)


def _report(questions: Questions, labelled: Labelled, request: ReviewRequest) -> None:
    codebook = labelled.codebook
    if not codebook.is_named:
        log.warning(
            "The speaker is offered only the %d labels that occur in %s, with no descriptions. "
            "Give the codebook with --labels.",
            len(codebook.classes),
            labelled.file.name,
        )
    elif codebook.unnamed:
        log.warning(
            "%s has labels that the codebook lacks, and the speaker is offered those too: %s.",
            labelled.file.name,
            ", ".join(codebook.unnamed)[:300],
        )
    asked = len(questions.rows)
    random = len(questions.rows.filter(sample=RANDOM))
    log.info(
        "Wrote %s: %d of %s rows, %d drawn at random and %d chosen to teach.",
        request.output,
        asked,
        f"{labelled.rows:,}",
        random,
        asked - random,
    )
    answers = "the filled workbook" if request.is_workbook else "the file of answers that it saves"
    log.info("Send it to a speaker, and give %s to --checked.", answers)
