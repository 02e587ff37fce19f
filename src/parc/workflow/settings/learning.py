"""The settings of the stages that fit a method or train a model."""

from dataclasses import dataclass
from typing import Any

from parc.tasks.settings import TaskSettings
from parc.workflow.settings.base import Bitext, Inputs, Settings, UserFile, distinct


@dataclass(frozen=True)
class SilverSet:
    path: str
    parallel: bool  # whether its ids are the pool's


@dataclass(frozen=True, kw_only=True)
class Fit(Settings):
    stage = "fit"
    task: TaskSettings
    method: str
    method_folders: list[str]  # where a user's own method is
    params: dict[str, Any]
    pool: str | None
    descriptions: dict[str, str]
    silver: list[SilverSet]
    dictionaries: list[UserFile]
    public_dictionaries: list[str]
    bitext: Bitext | None
    test_sets: list[str]  # whose rows are not learnt from
    gates: list[str]
    after: list[str]  # fits that leave part of this one's work in the cache

    def inputs(self) -> Inputs:
        return {
            "pool": distinct([self.pool]),
            "silver": [silver.path for silver in self.silver],
            "bitext": self.bitext.tables if self.bitext else [],
            "dictionaries": self.public_dictionaries,
            "test_sets": self.test_sets,
            "gates": self.gates,
            "after": self.after,
        }


@dataclass(frozen=True, kw_only=True)
class ExportModel(Settings):
    stage = "export_model"
    task: TaskSettings
    checkpoint: str
    base: str

    def inputs(self) -> Inputs:
        return {"checkpoint": [self.checkpoint]}


@dataclass(frozen=True)
class TextTable:
    path: str
    half: int | None = None
    rows: int | None = None
    is_bitext: bool = False  # then only its `text` is in the language


@dataclass(frozen=True)
class Texts:
    files: list[UserFile]
    tables: list[TextTable]


@dataclass(frozen=True)
class EncoderData:
    """What a model is trained on: a user's files, and tables that other jobs make."""

    text: Texts
    second_text: Texts
    bitext_files: list[UserFile]
    bitext_tables: list[Bitext]
    dictionary_files: list[UserFile]
    dictionary_tables: list[str]

    @property
    def files(self) -> list[str]:
        files = [*self.text.files, *self.second_text.files, *self.bitext_files, *self.dictionary_files]
        return distinct(file.path for file in files)

    @property
    def tables(self) -> list[str]:
        bitexts = [path for bitext in self.bitext_tables for path in bitext.tables]
        texts = [table.path for table in [*self.text.tables, *self.second_text.tables]]
        return distinct([*texts, *bitexts, *self.dictionary_tables])


@dataclass(frozen=True, kw_only=True)
class TrainModel(Settings):
    stage = "train_model"
    name: str
    base: str | dict[str, int]  # a model, or an `Architecture`
    aligner: str | None  # None if there is no bitext to link the words of
    config: dict[str, Any]  # an `EncoderConfig`
    data: EncoderData

    def inputs(self) -> Inputs:
        return {"rows": self.data.tables}

    @property
    def runs_model(self) -> bool:
        return True
