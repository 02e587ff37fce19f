"""The form of a model that a config defines, by a base, an objective and data."""

from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Discriminator, Tag, model_validator

from parc.config.values import Axis, Count, DataFile, Name, Section, Shorthand, Word, listed, under
from parc.methods.retrieving import POOLING
from parc.models.hub import ALIASES
from parc.training.config import MASKED_LM, Architecture, EncoderConfig

ONLY_FOR_MASKED_LM = ("text", "second_text", "vocabulary", "length", "sampling")
ONLY_FOR_TWO_LANGUAGES = ("anchors", "switched", "separate_embeddings", "separate_blocks")
ONLY_FOR_ALIGNMENT = ("bitexts", "aligner", "penalty")


class TaskData(Section):
    """What a task has in some languages: its pools' texts, its bitexts or its dictionaries."""

    task: Name
    languages: Axis[Name]


class TaskText(TaskData):
    split: Literal["pool", "test", "seed"] = "pool"
    """The task's pool or test set, or the language's side of Seed."""
    half: Literal[1, 2] | None = None
    """Take only the first or the second half of the rows. The two have no row in common."""
    rows: Count | None = None
    """Take at most so many."""


def _kind_of_data(value: Any) -> str:
    if isinstance(value, dict):
        is_of_task = any(key in TaskText.model_fields for key in value)
    else:
        is_of_task = isinstance(value, TaskData)
    return "[task]" if is_of_task else "[file]"


Source = Annotated[
    Annotated[DataFile, under("path"), Tag("[file]")] | Annotated[TaskData, Tag("[task]")],
    Discriminator(_kind_of_data),
]
Sources = Annotated[list[Source], Shorthand(listed, ("string",))]
TextSource = Annotated[
    Annotated[DataFile, under("path"), Tag("[file]")] | Annotated[TaskText, Tag("[task]")],
    Discriminator(_kind_of_data),
]
TextSources = Annotated[list[TextSource], Shorthand(listed, ("string",))]


Base = Annotated[
    Annotated[Word, Tag("[name]")] | Annotated[Architecture, Tag("[size]")],
    Discriminator(lambda value: "[size]" if isinstance(value, dict | Architecture) else "[name]"),
]


class TrainedModel(Section, EncoderConfig):
    base: Base
    """A model that can be fine-tuned, or another of those defined here. Or a size, to pretrain from scratch."""
    text: TextSources = []
    """For masked-lm: unlabelled text."""
    second_text: TextSources = []
    """From scratch: the text of a second language, which need not share all parameters with the first."""
    bitexts: Sources = []
    """For alignment: texts with their translations, in the columns `text` and `text_b`."""
    dictionaries: Sources = []
    """For alignment, words to pull together. For masked-lm, words to switch in the text."""
    aligner: Word = "labse"
    """The model that links the words of `bitexts`."""

    @property
    def base_name(self) -> str | None:
        """None if it starts from scratch."""
        return self.base if isinstance(self.base, str) else None

    @property
    def models(self) -> list[str]:
        """Those that its training runs."""
        models = [self.base_name] if self.base_name else []
        if self.bitexts:
            models.append(self.aligner)
        return models

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        is_masked_lm = self.objective == MASKED_LM
        unused = ONLY_FOR_ALIGNMENT if is_masked_lm else ONLY_FOR_MASKED_LM
        for key in unused:
            if key in self.model_fields_set:
                raise ValueError(f"the objective {self.objective} has no use for `{key}`. Remove it")
        if is_masked_lm and not self.text:
            raise ValueError("the objective masked-lm needs text. Add some, as in `text: data/wolof.txt`")
        if not (is_masked_lm or self.bitexts or self.dictionaries):
            raise ValueError(f"the objective {self.objective} needs translations. Add `bitexts` or `dictionaries`")
        if self.base_name is None and not self.vocabulary:
            raise ValueError("a model from scratch needs the objective masked-lm, and a `vocabulary`, such as 30000")
        if "aligner" in self.model_fields_set and not self.bitexts:
            raise ValueError("`aligner` links the words of `bitexts`, and there are none. Remove it")
        if self.vocabulary and self.freeze is not None:
            raise ValueError("`freeze` fixes the embeddings, so a new `vocabulary` would not be learnt. Remove one")
        if self.objective.endswith("contrastive") and self.batch < 2:
            raise ValueError("a contrastive objective tells a batch's pairs apart. Raise `batch` to 2 or more")
        return self

    @model_validator(mode="after")
    def _two_languages(self) -> Self:
        if not self.second_text:
            for key in ONLY_FOR_TWO_LANGUAGES:
                if key in self.model_fields_set:
                    raise ValueError(f"`{key}` is for two languages. Give the second one's text as `second_text`")
        elif not isinstance(self.base, Architecture):
            raise ValueError("`second_text` is for a model from scratch. List it under `text` instead")
        elif self.separate_blocks >= self.base.blocks:
            raise ValueError("the languages would share no block. Lower `separate_blocks`")
        elif self.switched and (self.separate_embeddings or self.anchors == "all"):
            raise ValueError("`switched` needs one table with rows for each language. Set only `anchors` beside it")
        return self


def _is_a_mapping(given: Any) -> Any:
    if isinstance(given, list | str):
        raise ValueError("at the top level, this key defines models to train. To choose models, put it in a grid")
    return given


def _with_free_names(models: dict[str, TrainedModel]) -> dict[str, TrainedModel]:
    """A name is that of a folder, and some file systems ignore case."""
    taken = {*ALIASES, POOLING}
    for name in models:
        if name.casefold() in taken:
            raise ValueError(f"the name {name!r} is taken. Choose another, such as {name + '-adapted'!r}")
        taken.add(name.casefold())
    return models


def _without_cycles(models: dict[str, TrainedModel]) -> dict[str, TrainedModel]:
    try:
        TopologicalSorter({name: model.models for name, model in models.items()}).prepare()
    except CycleError as error:
        raise ValueError(f"{error.args[1][0]!r} needs itself to be trained. Change a `base` or `aligner`") from None
    return models


def _with_no_bilingual_base(models: dict[str, TrainedModel]) -> dict[str, TrainedModel]:
    for name, model in models.items():
        for used in model.models:
            if used in models and models[used].second_text:
                raise ValueError(f"{name} needs one model for all languages, and {used} has one for each")
    return models


TrainedModels = Annotated[
    dict[Name, TrainedModel],
    BeforeValidator(_is_a_mapping),
    AfterValidator(_with_free_names),
    AfterValidator(_without_cycles),
    AfterValidator(_with_no_bilingual_base),
]
