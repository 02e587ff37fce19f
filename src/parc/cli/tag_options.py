"""The options of `parc tag`. Those of the methods come from `declared`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from parc.cli.declared import settings_for
from parc.cli.option_classes import own_method_in, parse_arguments, refuse_fitting_with_load, taken_names
from parc.cli.shared_options import Bitexts, Device, Dictionaries, Mirror, PoolEncoding, Precision, Text, Texts
from parc.errors import ParcError

DATA_FILES = ("pool", "bitext", "dictionary", "checked")
FITTING = ("pool", "labels", "bitext", "dictionary", "method", "pool_encoding")


@dataclass(frozen=True)
class TagOptions:
    """Find the entities, parts of speech or dependency trees in INPUT."""

    input: Annotated[
        str, Argument(help="CoNLL-U, CoNLL or IOB, or any table or text that classify reads; - for stdin.")
    ]
    task: Annotated[Text, Option(metavar="entities|pos|parse", help="What to find.")] = None
    output: Annotated[
        str, Option("--output", "-o", metavar="FILE", help="Its suffix sets the format; - for stdout.")
    ] = "-"

    pool: Annotated[
        Texts, Option(metavar="FILE", help="Tagged sentences; repeatable. By default the public English ones.")
    ] = None
    labels: Annotated[Text, Option(metavar="A,B", help="Find only these types of entity.")] = None
    language: Annotated[Text, Option(metavar="CODE", help="INPUT's language. It brings the public dictionary.")] = None
    dictionary: Dictionaries = None
    bitext: Bitexts = None
    checked: Annotated[Texts, Option(metavar="FILE", help="Sentences that a person tagged; repeatable.")] = None
    mirror: Mirror = None

    text_column: Annotated[str, Option(metavar="NAME", help="In a table, the column with the text.")] = "text"
    encoding: Annotated[Text, Option(metavar="E", help="INPUT's encoding, if it is not UTF-8.")] = None
    sheet: Annotated[Text, Option(metavar="S", help="INPUT's sheet, if several have the text column.")] = None
    pool_encoding: PoolEncoding = None

    format: Annotated[
        Text, Option(metavar="F", help="The output's: conllu, conll, jsonl, csv, tsv, parquet or xlsx.")
    ] = None
    ignore_gold: Annotated[bool, Option("--ignore-gold", help="Do not evaluate against INPUT's tags.")] = False
    save: Annotated[Path | None, Option(metavar="DIR", help="Keep the fitted tagger.")] = None

    load: Annotated[Path | None, Option(metavar="DIR", help="Use a saved tagger. --checked adds to it.")] = None
    cache: Annotated[bool, Option(help="Keep what is trained, so that a second run is quick.")] = True
    precision: Precision = "auto"
    device: Device = "auto"
    method: Annotated[
        Text,
        Option(
            metavar="M",
            help="auto, finetune, feature-based, vote, finetune-projected, finetune-self-trained, "
            "feature-based-mapped; or module:Class for your own. The options below are the methods' settings.",
        ),
    ] = None
    settings: dict[str, Any] = field(default_factory=dict)  # only those that were given

    def __post_init__(self) -> None:
        refuse_fitting_with_load(self, FITTING, "tagger")
        if not (self.load or self.task):
            raise ParcError("Say what to find, with --task entities, pos or parse.")

    @property
    def files_read(self) -> dict[str, list[str]]:
        return {"input": [self.input]} | {name: getattr(self, name) or [] for name in DATA_FILES}


def parse_tag_options(arguments: list[str], program: str) -> TagOptions:
    settings = settings_for(own_method_in(arguments), taken_names(TagOptions), for_words=True)
    return TagOptions(**parse_arguments(TagOptions, settings, arguments, program))
