"""The form of a config."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from parc.data.text import MAX_K, MAX_LABELS, label_key, tidy
from parc.methods.table import method_named
from parc.prompts.pattern import parse, takes_pairs

NAME = r"\w[\w.+-]{0,63}"


def _text(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"YAML read this as {value}, as it does an unquoted yes, no, on or off. Put it in quotes")
    return str(value) if isinstance(value, int | float) else value


def _name(value: str) -> str:
    if not re.fullmatch(NAME, value):
        raise ValueError(f"{value!r} cannot be a name. Use up to 64 letters, digits, '_', '-' and '.', a letter first")
    return value


def _word(value: str) -> str:
    if not (word := tidy(value)):
        raise ValueError("this is empty. Give it some text")
    return word


def _template(value: str) -> str:
    parse(value)
    return value


def _method(value: str) -> str:
    method_named(value)
    return value


def _listed(value: Any) -> Any:
    """One value stands for a list of one, and `a,b` from the command line for a list of two."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",")]
    return value if isinstance(value, list) or value is None else [value]


def _number(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError(f"{value} is not a number")
    return value


def _under(key: str) -> BeforeValidator:
    """Let a bare string stand for a section with that one key."""
    return BeforeValidator(lambda value: {key: value} if isinstance(value, str) else value)


Word = Annotated[str, BeforeValidator(_text), AfterValidator(_word)]
Name = Annotated[str, BeforeValidator(_text), AfterValidator(_name)]
Count = Annotated[int, BeforeValidator(_number), Field(ge=1)]
Listed = BeforeValidator(_listed)
Names = Annotated[list[Name], Listed]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)


class DataFile(Section):
    path: str
    text_column: Word = "text"
    text_b_column: Word | None = None
    label_column: Word | None = None
    encoding: str | None = None
    sheet: Word | None = None


class Pattern(Section):
    template: Annotated[str, AfterValidator(_template)]
    words: dict[Word, Word] = {}
    """Label words for this pattern, where they differ from the task's."""


Files = dict[Name, Annotated[DataFile, _under("path")]]


class Task(Section):
    labels: Annotated[
        dict[Word, Word],
        BeforeValidator(lambda v: {_text(label): label for label in v} if isinstance(v, list) else v),
        Field(max_length=MAX_LABELS),
    ] = {}
    """Each label and its word in a prompt. By default the pool's labels, as their own words."""
    descriptions: dict[Word, Word] = {}
    """What each label means, for auto-unlabeled. By default its name."""
    patterns: dict[Name, Annotated[Pattern, _under("template")]] = {}
    pool: Files = {}
    test: Files = {}
    references: Files = {}
    """Human translations of the English test set, with its ids, to validate those in `test` against."""
    parallel: bool = False
    """Whether the other languages' files are row-by-row translations of the English ones."""
    dataset: Literal["amazon", "ag_news", "xnli", "sib200", "sib200-dev"] | None = None
    """A public data set that supplies pools and test sets."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.labels and len({label_key(label) for label in self.labels}) < max(2, len(self.labels)):
            raise ValueError("`labels` needs two or more labels that differ by more than case and spaces")
        if len({takes_pairs(pattern.template) for pattern in self.patterns.values()}) > 1:
            raise ValueError("some patterns use {text_b} and some do not. Make them two tasks")
        if not (self.test or self.dataset):
            raise ValueError("it has no test set. Add one, as in `test: {sw: data/sw.csv}`")
        return self


class Thresholds(Section):
    max_flagged: Annotated[float, Field(ge=0, le=1)] | None = None
    """The largest share of a translated set's rows that may be flagged."""
    min_bleu: float | None = None
    min_chrf: float | None = None
    min_similarity: float | None = None


class Grid(Section):
    tasks: Annotated[Names, Field(min_length=1)]
    languages: Names | None = None
    """By default, every language in which the task has a test set."""
    methods: Annotated[list[Annotated[str, AfterValidator(_method)]], Listed] = [
        *("direct", "vote", "parc-labeled", "parc-unlabeled")
    ]
    models: Annotated[list[Word], Listed, Field(min_length=1)] = ["mbert"]
    retrievers: Annotated[list[Word], Listed, Field(min_length=1)] | None = None
    """By default paraphrase for PARC and vote, labse for probe, and both of them for auto."""
    patterns: Annotated[Names, Field(min_length=1)] | None = None
    """By default, all of the task's."""
    k: Annotated[list[Annotated[Count, Field(le=MAX_K)]], Listed, Field(min_length=1)] = [1]
    sources: Names | None = None
    """The pools' languages. By default English, or else the task's first pool. With [], auto-unlabeled uses none."""
    layout: Annotated[list[Literal["plain", "authors"]], Listed, Field(min_length=1)] = ["plain"]
    bor: Annotated[list[Literal["sum", "vote"]], Listed, Field(min_length=1)] = ["sum"]
    """How k prompts combine: the sum of their probabilities, or their majority vote."""
    seeds: Annotated[list[Annotated[int, Field(ge=0, lt=2**31)]], Listed, Field(min_length=1)] = [0]
    sample: Count | None = None
    """Use a seeded, stratified sample of this many rows of each test set."""
    validation: bool = False
    """Check all rows of the translated test sets and pools, and write validation.tsv."""
    similarity: bool = False
    """Write similarity.tsv for the sources and languages, and correlate it with accuracy."""


class Translator(Section):
    service: Literal["google", "mymemory", "libre", "deepl", "microsoft", "yandex"] | None = None
    """An online service. Your texts are sent to it."""
    model: Word | None = None
    """A local sequence-to-sequence model, by name or folder. No text leaves the machine."""
    url: str | None = None
    """The address of a self-hosted service."""
    pools: bool = False
    """Also translate the English pool into the `sources` that have none."""
    codes: dict[Name, Word] = {}
    """The translator's own code for a language, where the language table's is not right."""
    requests_per_second: Annotated[float, Field(gt=0)] = 4
    timeout: Annotated[float, Field(gt=0)] = 20
    attempts: Annotated[Count, Field(le=20)] = 6
    backoff: Annotated[float, Field(ge=0)] = 2
    """Seconds before the second attempt; it doubles after each."""

    @model_validator(mode="after")
    def _one_back_end(self) -> Self:
        if (self.service is None) == (self.model is None):
            raise ValueError("give either `service` or `model`")
        if self.service == "libre" and not self.url:
            raise ValueError("the service libre needs the `url` of your server")
        return self


class Config(Section):
    version: Literal[1] = 1
    """The version of this file's format."""
    run: Names = ["demo"]
    """The experiments to build when no target is named."""
    mirror: str | None = None
    """A folder with local copies of the public data sets."""
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    sample: Count | None = None
    """Cut every experiment down to this many rows a test set."""
    cache: bool = True
    """Set to false to compute everything afresh, and keep nothing."""
    shard_size: Count = 20_000
    translator: Annotated[Translator, _under("service")] | None = None
    translations: str | None = None
    """Where translations are kept. By default `translations/`, beside the config."""
    thresholds: Thresholds = Thresholds()
    """A translated set that fails one of these stops the run before it is scored."""
    validation_retriever: Word = "paraphrase"
    """The model that compares translations with their references."""
    tasks: dict[Name, Task] = {}
    experiments: dict[Name, Annotated[list[Name | Grid], Listed]] = {}
    """Each is a grid, or a list of grids and of other experiments' names."""
