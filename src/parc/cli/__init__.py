"""The `parc` command. Its imports are lazy, so that --help is quick."""

import gc
import logging
import os
import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from parc.cli.parsing import Command, Unparsed
from parc.cli.shared_options import (
    Device,
    Labels,
    LabelsSheet,
    Mirror,
    PoolEncoding,
    PoolSheet,
    PoolTextColumn,
    Precision,
    Text,
    TextBColumn,
    Texts,
)
from parc.errors import exit_on_signals, reported
lazy from parc.cli.align import AlignRequest, align_file
lazy from parc.cli.caches import show_caches
lazy from parc.cli.check_device import show_device_check
lazy from parc.cli.classify import classify_file
lazy from parc.cli.diagnose import DiagnoseRequest, diagnose_file
lazy from parc.cli.estimate import show_estimate
lazy from parc.cli.files import INPUT_OPTIONS, PoolFiles
lazy from parc.cli.labelled_file import LabelledFile
lazy from parc.cli.options import parse_options
lazy from parc.cli.project import run_workflow, start
lazy from parc.cli.review import ReviewRequest, review_file
lazy from parc.cli.summary import SummaryRequest, summarise_file
lazy from parc.cli.tag import tag_file
lazy from parc.cli.tag_options import parse_tag_options
lazy from parc.formats.file import TableFile

app = typer.Typer(
    help="Classify text in low-resource languages with no labelled data in those languages.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

# How `review` and `summary` read a labelled file. They need none of it for one that this user's `classify` wrote.
LabelledArgument = Annotated[str, Argument(help="An output of parc classify.")]
MultiLabel = Annotated[bool, Option("--multi-label", help="A row has any number of labels.")]
Other = Annotated[Text, Option(metavar="NAME", help="The label for rows that fit none.")]
TextColumn = Annotated[Text, Option(metavar="NAME", help="The column with the text.")]
Encoding = Annotated[Text, Option(metavar="E", help="LABELLED's encoding, if it is not UTF-8.")]
Sheet = Annotated[Text, Option(metavar="S", help="One sheet; by default all that were labelled.")]


@app.command(cls=Unparsed)
def classify(context: typer.Context) -> None:
    """Label every row of INPUT, from a labelled pool or from the labels' names alone."""
    options = parse_options(context.args, context.command_path)
    classify_file(options)


@app.command(cls=Unparsed)
def tag(context: typer.Context) -> None:
    """Find the entities, parts of speech or dependency trees in INPUT."""
    options = parse_tag_options(context.args, context.command_path)
    tag_file(options)


@app.command(cls=Command, no_args_is_help=True)
def align(
    bitext: Annotated[str, Argument(help="Lines of `sentence ||| translation`, or a table with `text` and `text_b`.")],
    output: Annotated[str, Option("--output", "-o", metavar="FILE", help="A line of links a pair, or a table.")] = "-",
    tokenize: Annotated[bool, Option("--tokenize", help="Find the words. By default, spaces part them.")] = False,
    model: Annotated[str, Option(metavar="M", help="labse, mbert, xlmr, a hub name or a folder.")] = "labse",
    layer: Annotated[
        int | None, Option(min=1, metavar="N", help="By default 6 for LaBSE, and 8 of others' 12.")
    ] = None,
    threshold: Annotated[
        float | None, Option(min=0, max=1, metavar="T", help="By default 0.1 for LaBSE, else 0.001.")
    ] = None,
    encoding: Annotated[Text, Option(metavar="E", help="BITEXT's encoding, if it is not UTF-8.")] = None,
    precision: Precision = "auto",
    device: Device = "auto",
) -> None:
    """Link the words of each sentence with those of its translation, as i-j from 0."""
    file = TableFile(Path(bitext), encoding=encoding, options={"encoding": "--encoding"})
    align_file(AlignRequest(file, output, tokenize, model, layer, threshold), precision, device)


@app.command(cls=Command, no_args_is_help=True)
def review(
    labelled: LabelledArgument,
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="A page (.html), or a workbook (.xlsx).")
    ] = "review.html",
    rows: Annotated[int, Option(min=1, max=10_000, metavar="N", help="How many to ask about.")] = 100,
    teach: Annotated[
        int | None, Option(min=0, metavar="N", help="How many of them to choose for teaching; half by default.")
    ] = None,
    seed: Annotated[int, Option(min=0, max=2**32, metavar="N", help="Another one draws another sample.")] = 0,
    checked: Annotated[Texts, Option(metavar="FILE", help="Earlier answers, whose rows are not asked again.")] = None,
    labels: Labels = None,
    labels_sheet: LabelsSheet = None,
    multi_label: MultiLabel = False,
    other: Other = None,
    text_column: TextColumn = None,
    text_b_column: TextBColumn = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Make a page or a workbook in which a speaker labels some rows. Their answers go into --checked."""
    file = LabelledFile(
        labelled,
        labels=labels or [],
        labels_sheet=labels_sheet,
        multi_label=multi_label,
        other=other,
        text_column=text_column,
        text_b_column=text_b_column,
        encoding=encoding,
        sheet=sheet,
    )
    review_file(ReviewRequest(file, output, rows, teach, seed, checked or []))


@app.command(cls=Command, no_args_is_help=True)
def summary(
    labelled: LabelledArgument,
    output: Annotated[str, Option("--output", "-o", metavar="FILE", help="A page (.html), or a table.")],
    checked: Annotated[Texts, Option(metavar="FILE", help="A speaker's answers; repeatable.")] = None,
    random: Annotated[
        bool, Option("--random", help="Your word that a --checked table of your own is a random sample of the rows.")
    ] = False,
    by: Annotated[
        Texts, Option(metavar="COLUMN", help="Also give the shares for each of its values; repeatable.")
    ] = None,
    accuracy: Annotated[float, Option(metavar="A", help="What the rows above the threshold must reach.")] = 0.9,
    labels: Labels = None,
    labels_sheet: LabelsSheet = None,
    multi_label: MultiLabel = False,
    other: Other = None,
    text_column: TextColumn = None,
    text_b_column: TextBColumn = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
) -> None:
    """Each label's share, corrected with randomly checked rows; accuracy; and what is left to check."""
    file = LabelledFile(
        labelled,
        labels=labels or [],
        labels_sheet=labels_sheet,
        multi_label=multi_label,
        other=other,
        text_column=text_column,
        text_b_column=text_b_column,
        encoding=encoding,
        sheet=sheet,
    )
    summarise_file(SummaryRequest(file, output, checked or [], random, by or [], accuracy))


@app.command(cls=Command, no_args_is_help=True)
def diagnose(
    input: Annotated[str, Argument(help="Some of your rows, in any format that classify reads.")],
    pool: Annotated[Texts, Option(metavar="FILE", help="The examples that you would learn from.")] = None,
    text_column: Annotated[str, Option(metavar="NAME", help="The column with the text.")] = "text",
    language: Annotated[Text, Option(metavar="CODE", help="INPUT's language, to look for its dictionary.")] = None,
    language_column: Annotated[Text, Option(metavar="NAME", help="Diagnose each language in this column.")] = None,
    dictionary: Annotated[Texts, Option(metavar="FILE", help="Your own, to see how much it covers.")] = None,
    mirror: Mirror = None,
    model: Annotated[list[str] | None, Option(metavar="M", help="A further model's tokenizer; repeat it.")] = None,
    encoding: Annotated[Text, Option(metavar="E", help="INPUT's encoding, if it is not UTF-8.")] = None,
    sheet: Annotated[Text, Option(metavar="S", help="INPUT's sheet, if several have the text column.")] = None,
    pool_text_column: PoolTextColumn = None,
    pool_encoding: PoolEncoding = None,
    pool_sheet: PoolSheet = None,
    device: Device = "auto",
) -> None:
    """Will this work in my language? How well the encoders read it, and what would help."""
    file = TableFile(Path(input), text_column, encoding=encoding, sheet=sheet, options=INPUT_OPTIONS)
    pools = PoolFiles(pool or [], file, pool_text_column, pool_encoding, pool_sheet)
    diagnose_file(
        DiagnoseRequest(file, pools, model or [], language, language_column, dictionary or [], mirror, device)
    )


@app.command()
def check_device(
    device: Device = "auto",
    precision: Precision = "auto",
    timing: Annotated[bool, Option(help="Also time scoring and fine-tuning, beside transformers.")] = True,
) -> None:
    """Does my GPU give the CPU's answers, and how quickly? It takes a few minutes, and needs no network."""
    show_device_check(device, precision, timing)


@app.command()
def init(folder: Annotated[Path, Argument(help="It is made if it does not exist.")] = Path()) -> None:
    """Start a project: write a config.yaml, its schema and the cluster profiles."""
    start(folder)


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def run(context: typer.Context) -> None:
    """Run the workflow in this folder. All arguments go to Snakemake; targets come first."""
    run_workflow(context.args)


@app.command()
def estimate(
    settings: Annotated[
        list[str] | None, Argument(metavar="[KEY=VALUE]...", help="As for run, such as run=table1 sample=200.")
    ] = None,
    configfile: Annotated[Path | None, Option(metavar="FILE", help="config.yaml by default.")] = None,
    _: Annotated[bool, Option("--config", help="May stand before the settings, as it does for run.")] = False,
) -> None:
    """Before a run: how many prompts are not yet cached, and about how long they take on this machine."""
    show_estimate(configfile, settings or [])


@app.command()
def cache(
    prune: Annotated[bool, Option("--prune", help="Delete what can be computed again. Translations stay.")] = False,
    older_than: Annotated[float, Option(min=0, metavar="DAYS", help="Prune only what was last used so long ago.")] = 0,
    configfile: Annotated[
        Path | None, Option(metavar="FILE", help="Whose experiments keep their outputs; config.yaml by default.")
    ] = None,
) -> None:
    """The size of your cache, and of the workflow's in this folder."""
    show_caches(prune, older_than, configfile)


class Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return f"warning: {record.getMessage()}" if record.levelno >= logging.WARNING else record.getMessage()


def main() -> None:
    exit_on_signals()
    gc.set_threshold(50_000)  # importing torch makes many objects, and hardly any cycles
    for stream in ("stdout", "stderr"):
        if getattr(sys, stream) is None:  # it was closed
            setattr(sys, stream, Path(os.devnull).open("w"))  # noqa: SIM115
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter())
    logger = logging.getLogger("parc")
    logger.setLevel(logging.INFO)
    logger.handlers = [handler]
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # labels, on an ASCII terminal
    with reported():
        app()
