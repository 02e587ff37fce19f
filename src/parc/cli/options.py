"""The options of `parc classify`. Those of the methods come from `declared`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from parc.cli.option_classes import own_method_in, parse_arguments, refuse_fitting_with_load, taken_names
from parc.cli.parsing import check_one_language_option
from parc.cli.settings import Setting, as_option, settings_for_help
from parc.cli.shared_options import (
    Bitexts,
    Device,
    Dictionaries,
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
from parc.errors import ParcError
lazy from parc.cli.declared import settings_for

DATA_FILES = ("pool", "labels", "bitext", "silver", "dictionary", "checked")
FITTING = (
    "pool",
    "labels",
    "bitext",
    "silver",
    "dictionary",
    "parallel",
    "method",
    "prefix",
    "pool_text_column",
    "pool_encoding",
    "pool_sheet",
    "labels_sheet",
)


@dataclass(frozen=True)
class Options:
    """Label every row of INPUT, from a labelled pool or from the labels' names alone."""

    input: Annotated[
        list[str],
        Argument(help="CSV, TSV, JSON Lines, Parquet, xlsx, or text with a row a line; - for stdin. One or several."),
    ]
    output: Annotated[
        str,
        Option(
            "--output",
            "-o",
            metavar="FILE|DIR/",
            help="Its suffix sets the format; - for stdout. Several inputs become one table, or a file each in DIR/.",
        ),
    ] = "-"

    # What to learn from. `cli/data.py` reads it.
    pool: Annotated[
        Texts, Option(metavar="FILE", help="Examples in a high-resource language, with labels or not; repeatable.")
    ] = None
    labels: Labels = None
    other: Annotated[Text, Option(metavar="NAME", help="The label for rows that fit none of the others.")] = None
    multi_label: Annotated[bool, Option("--multi-label", help="A row may have any number of labels.")] = False
    language: Annotated[
        Text, Option(metavar="CODE", help="INPUT's language, by a code or its name. It brings the public dictionary.")
    ] = None
    language_column: Annotated[Text, Option(metavar="NAME", help="The same, row by row.")] = None
    dictionary: Dictionaries = None
    bitext: Bitexts = None
    checked: Annotated[
        Texts, Option(metavar="FILE", help="Rows that a person labelled, such as review's answers; repeatable.")
    ] = None
    mirror: Mirror = None
    silver: Annotated[
        Texts,
        Option(metavar="FILE", help="For finetune-projected and finetune-self-trained: rows in your language."),
    ] = None
    parallel: Annotated[bool, Option("--parallel", help="The silver rows translate the pool's, row by row.")] = False

    # How to read the files.
    text_column: Annotated[str, Option(metavar="NAME", help="The column with the text.")] = "text"
    text_b_column: TextBColumn = None
    label_column: Annotated[Text, Option(metavar="NAME", help="The pool's labels, and any gold ones in INPUT.")] = None
    encoding: Annotated[Text, Option(metavar="E", help="Of INPUT and checked files, if they are not UTF-8.")] = None
    sheet: Annotated[
        Texts,
        Option(metavar="S", help="INPUT's sheet, if several have the text column; repeatable."),
    ] = None
    all_sheets: Annotated[bool, Option("--all-sheets", help="Label every visible sheet that has it.")] = False
    pool_text_column: PoolTextColumn = None
    pool_encoding: PoolEncoding = None
    pool_sheet: PoolSheet = None
    labels_sheet: LabelsSheet = None

    # What to write.
    format: Annotated[Text, Option(metavar="F", help="The output's format: csv, tsv, jsonl, parquet or xlsx.")] = None
    probabilities: Annotated[bool, Option("--probabilities", help="Add a column for each label.")] = False
    threshold: Annotated[float, Option(min=0, max=1, metavar="T", help="Leave less confident rows undecided.")] = 0
    ignore_gold: Annotated[bool, Option("--ignore-gold", help="Do not evaluate against INPUT's labels.")] = False
    save: Annotated[Path | None, Option(metavar="DIR", help="Keep the fitted classifier.")] = None

    # How to label.
    load: Annotated[Path | None, Option(metavar="DIR", help="Use a saved classifier. --checked adds to it.")] = None
    fast: Annotated[
        bool | None,
        Option(help="For a large file: a small model learns from the classifier's labels for a sample, and goes on."),
    ] = None
    fast_rows: Annotated[
        int | None, Option(min=200, max=100_000, metavar="N", help="The same with a sample of N rows, and not 8,000.")
    ] = None
    cache: Annotated[bool, Option(help="Keep embeddings and scores, so that a second run is quick.")] = True
    precision: Precision = "auto"
    device: Device = "auto"
    prefix: Annotated[Text, Option(metavar="TEXT", help="Goes before each text that the retriever embeds.")] = None
    method: Annotated[
        Text,
        Option(
            metavar="M",
            help="auto, auto-unlabeled, probe, finetune, vote, parc-labeled, direct, ...; or module:Class for your "
            "own. The options below are the methods' settings.",
        ),
    ] = None
    settings: dict[str, Any] = field(default_factory=dict)  # only those that were given

    def __post_init__(self) -> None:
        refuse_fitting_with_load(self, FITTING, "classifier")
        if not (self.load or self.pool or self.labels):
            raise ParcError("Give labelled examples with --pool FILE, or the labels' names with --labels a,b,c.")
        check_one_language_option(self.language, self.language_column)
        if self.sheet and self.all_sheets:
            raise ParcError("Name sheets with --sheet, or take them all with --all-sheets, but not both.")
        if self.other is not None and not self.other.strip():
            raise ParcError("--other needs a name for the rows that fit no label, as in --other none.")
        if self.fast_rows and self.fast is False:
            raise ParcError("--fast-rows is for --fast, so it does not go with --no-fast.")
        if self.parallel and not self.silver:
            raise ParcError("--parallel is about the silver rows, and there are none. Give --silver FILE.")

    @property
    def files_read(self) -> dict[str, list[str]]:
        """By what they are for. A list of labels is among them, though it is no file."""
        return {"input": self.input} | {name: getattr(self, name) or [] for name in DATA_FILES}


def parse_options(arguments: list[str], program: str) -> Options:
    """Exits after --help, and after a mistake in the arguments."""
    given = parse_arguments(Options, _settings(arguments), arguments, program)
    _refuse_stray_files(arguments, given["input"])
    return Options(**given)


def _settings(arguments: list[str]) -> list[Setting]:
    own_method = own_method_in(arguments)
    asks_for_help = "--help" in arguments or not arguments
    if asks_for_help and own_method is None:
        return settings_for_help()
    return settings_for(own_method, taken=taken_names(Options))


def _refuse_stray_files(arguments: list[str], inputs: list[str]) -> None:
    """In `--checked week*.csv`, all files but the first would be taken for inputs."""
    if len(inputs) == 1:
        return
    repeatable = [as_option(name) for name in (*DATA_FILES, "sheet")]
    for option, value, following in zip(arguments, arguments[1:], arguments[2:], strict=False):
        if option in repeatable and following in inputs:
            raise ParcError(
                f"{option} takes one value, so {following} would be an input. "
                f"Write {option} {value} {option} {following}, or name all inputs first."
            )
