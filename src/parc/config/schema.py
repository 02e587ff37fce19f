"""The form of a config."""

from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import Discriminator, Field, Tag, model_validator

from parc.config.grid import ShippedGrid
from parc.config.trained_models import TrainedModels
from parc.config.values import Count, DataFile, Listed, Name, Names, OwnWords, Section, Template, Word, under
from parc.datasets.label_sets import check_names
from parc.params import NoBoolean
from parc.prompts.pattern import takes_pairs
from parc.text import MAX_LABELS, label_key
from parc.translation.settings import TranslatorSettings


class Pattern(Section):
    template: Template
    words: dict[Word, Word] = {}
    """Label words for this pattern, where they differ from the task's."""


Files = dict[Name, Annotated[DataFile, under("path")]]


class Task(Section):
    kind: Literal["classification", "multi-label", "entities", "pos", "parse"] = "classification"
    """Whether a row has one label or any number; or else what its words are tagged with."""
    labels: Annotated[dict[Word, Word], Field(max_length=MAX_LABELS), OwnWords] = {}
    """Each label and its word in a prompt. By default the pool's labels, as their own words."""
    descriptions: dict[Word, Word] = {}
    """What each label means, for auto-unlabeled, and for auto and nli with `codebook`. By default its name."""
    other: Word | None = None
    """The label for rows that fit none. In a multi-label task, how its files say that no label applies."""
    patterns: dict[Name, Annotated[Pattern, under("template")]] = {}
    pool: Files = {}
    test: Files = {}
    references: Files = {}
    """Human translations of the English test set, with its ids, to validate those in `test` against."""
    bitext: Annotated[
        Annotated[Name, Tag("[task]")] | Annotated[Files, Tag("[files]")],
        Discriminator(lambda value: "[files]" if isinstance(value, dict) else "[task]"),
    ] = {}
    """Files with `text` in each language and `text_b` in the pool's, or a task with parallel pools."""
    dictionaries: Files = {}
    """For adapt, finetune-switched and trained models: from the pool's words to each language's."""
    parallel: bool = False
    """Whether the other languages' files are row-by-row translations of the English ones."""
    dataset: (
        Literal[
            "amazon",
            "ag_news",
            "xnli",
            "sib200",
            "sib200-dev",
            "afrisenti",
            "afrisenti-dev",
            "masakhanews",
            "masakhanews-dev",
            "brighter",
            "brighter-dev",
            "ner",
            "ner-dev",
            "ud-pos",
            "ud-pos-dev",
            "ud-parse",
            "ud-parse-dev",
        ]
        | None
    ) = None
    """A public data set that supplies pools and test sets."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        fewest = 1 if self.kind == "entities" else 2
        if self.labels and len({label_key(label) for label in self.labels}) < max(fewest, len(self.labels)):
            raise ValueError("`labels` needs two or more labels that differ by more than case and spaces")
        if self.kind == "multi-label":
            check_names(self.labels)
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

    @property
    def given(self) -> dict[str, float]:
        return {name: limit for name, limit in vars(self).items() if limit is not None}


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
    requests_per_second: Annotated[float, Field(gt=0)] = TranslatorSettings.requests_per_second
    timeout: Annotated[float, Field(gt=0)] = TranslatorSettings.timeout
    attempts: Annotated[int, Field(ge=1, le=20), NoBoolean] = TranslatorSettings.attempts
    backoff: Annotated[float, Field(ge=0)] = TranslatorSettings.backoff
    """Seconds before the second attempt; it doubles after each."""

    @model_validator(mode="after")
    def _one_back_end(self) -> Self:
        if (self.service is None) == (self.model is None):
            raise ValueError("give either `service` or `model`")
        if self.service == "libre" and not self.url:
            raise ValueError("the service libre needs the `url` of your server")
        if self.url and urlsplit(self.url).scheme not in ("http", "https"):
            raise ValueError("`url` must be a web address, as in https://translate.example.org")
        return self

    @property
    def settings(self) -> TranslatorSettings:
        return TranslatorSettings(**self.model_dump(exclude={"pools", "codes"}))


class Config(Section):
    version: Literal[1] = 1
    """The version of this file's format."""
    run: Names = ["demo"]
    """The experiments to build when no target is named."""
    mirror: str | None = None
    """A folder with local copies of the public data sets."""
    precision: Literal["auto", "fp32", "bf16", "fp16"] = "auto"
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    """Where the models run. auto takes a GPU that works, and otherwise the CPU."""
    prefixes: dict[Word, str] = {}
    """What goes before every text that a retriever embeds, by the retriever's name. E5 models need "query: "."""
    sample: Count | None = None
    """Cut every experiment down to this many rows a test set."""
    cache: bool = True
    """Set to false to compute everything afresh, and keep nothing."""
    request_gpus: bool = True
    """Set to false on a cluster with no GPUs, so that no job asks for one."""
    shard_size: Count = 20_000
    """A pool or test set with more rows is cut into shards, which are separate jobs."""
    translator: Annotated[Translator, under("service")] | None = None
    translations: str | None = None
    """Where translations are kept. By default `translations/`, beside the config."""
    thresholds: Thresholds = Thresholds()
    """A translated set that fails one of these stops the run before it is scored."""
    validation_retriever: Word = "paraphrase"
    """The model that compares translations with their references."""
    tasks: dict[Name, Task] = {}
    models: TrainedModels = {}
    """Models to train, each from a base, an objective and data. A grid names them as it does any model or retriever."""
    experiments: dict[Name, Annotated[list[Name | ShippedGrid], Listed]] = {}
    """Each is a grid, or a list of grids and of other experiments' names."""
