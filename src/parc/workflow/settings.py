"""What each stage is told. Planning makes these, and a job reads its own back from its stamp.

Every job imports this, so it imports nothing heavy.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar

from parc.analysis.encoder_study import EncoderStudy
from parc.datasets.catalog import PublicSet
from parc.report.inputs import ReportInputs
from parc.tasks.settings import TaskSettings
from parc.translation.settings import TranslatorSettings

Inputs = dict[str, list[str]]  # other jobs' outputs, by their names in the rule
Axes = dict[str, Any]  # a cell's columns in the results


def distinct(given: Iterable[str | None]) -> list[str]:
    """In order, and without None."""
    return list(dict.fromkeys(path for path in given if path))


@dataclass(frozen=True, kw_only=True)
class Settings:
    stage: ClassVar[str]  # a module of parc.workflow.stages
    files: list[str] = field(default_factory=list)  # that the job reads, and no rule makes
    models: list[str] = field(default_factory=list)  # that it runs

    def inputs(self) -> Inputs:
        return {}

    @property
    def runs_model(self) -> bool:
        return bool(self.models)


@dataclass(frozen=True)
class TrainedFolder:
    """Where a model that the config defines is."""

    path: str
    base: str | None  # the published model or folder that it comes from; None if it comes from scratch


@dataclass(frozen=True)
class Runtime:
    """How a job runs its models."""

    precision: str = "fp32"
    device: str = "cpu"
    cache: str | None = None
    prefixes: dict[str, str] = field(default_factory=dict)
    trained: dict[str, TrainedFolder] = field(default_factory=dict)  # by the models' names


@dataclass(frozen=True)
class UserFile:
    path: str
    text_column: str = "text"
    text_b_column: str | None = None
    label_column: str | None = None
    encoding: str | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Shard:
    """Some rows of a set."""

    path: str
    number: int = 0
    start: int = 0
    length: int | None = None  # None for all the rest


@dataclass(frozen=True)
class Labelling:
    """What a set's labels have to be."""

    kind: str = "classification"
    classes: list[str] | None = None  # by default, any
    other: str | None = None  # for multi-label: how a file says that none applies


@dataclass(frozen=True, kw_only=True)
class Prepare(Settings):
    stage = "prepare"
    file: UserFile | None = None
    public: PublicSet | None = None  # if there is no file
    mirror: str | None = None
    split: str
    labelling: Labelling
    pair: bool
    as_is: bool = False  # keeps a pool's order and its repeated rows, which validation has to see
    sample: int | None = None
    salt: str = ""


@dataclass(frozen=True, kw_only=True)
class Translate(Settings):
    stage = "translate"
    english: str
    task: str
    language: str
    codes: list[str]
    translator: TranslatorSettings  # without its url, which may hold credentials
    identity: str | None  # of the translator
    revision: str  # changes when a stored translation that the output holds is corrected
    translations: str  # the folder

    def inputs(self) -> Inputs:
        return {"english": [self.english]}

    @property
    def runs_model(self) -> bool:
        return self.translator.model is not None


@dataclass(frozen=True)
class Originals:
    """The English rows that a set translates."""

    path: str
    by_id: bool
    whole: bool  # whether every one of them should have a translation


@dataclass(frozen=True)
class References:
    machine: str
    human: str
    retriever: str


@dataclass(frozen=True, kw_only=True)
class Validate(Settings):
    stage = "validate"
    rows: str
    task: str
    language: str
    split: str
    originals: Originals | None
    references: References | None

    def inputs(self) -> Inputs:
        compared = [self.references.machine, self.references.human] if self.references else []
        return {"rows": [self.rows], "english": [self.originals.path] if self.originals else [], "references": compared}


@dataclass(frozen=True, kw_only=True)
class Gate(Settings):
    stage = "gate"
    check: str
    thresholds: dict[str, float]

    def inputs(self) -> Inputs:
        return {"check": [self.check]}


@dataclass(frozen=True, kw_only=True)
class Embed(Settings):
    stage = "embed"
    rows: Shard
    retriever: str

    def inputs(self) -> Inputs:
        return {"rows": [self.rows.path]}


@dataclass(frozen=True)
class Bitext:
    """A table of pairs, or two parallel sets."""

    target: str
    source: str | None = None

    @property
    def tables(self) -> list[str]:
        return distinct([self.target, self.source])


@dataclass(frozen=True, kw_only=True)
class Procrustes(Settings):
    stage = "procrustes"
    bitext: Bitext
    retriever: str

    def inputs(self) -> Inputs:
        return {"bitext": self.bitext.tables}


@dataclass(frozen=True, kw_only=True)
class AlignWords(Settings):
    stage = "align_words"
    bitext: Bitext
    model: str

    def inputs(self) -> Inputs:
        return {"bitext": self.bitext.tables}


@dataclass(frozen=True, kw_only=True)
class Retrieve(Settings):
    stage = "retrieve"
    queries: Shard
    pool: str
    query_embeddings: list[str]
    pool_embeddings: list[str]
    alignment: str | None
    k: int

    def inputs(self) -> Inputs:
        return {
            "queries": [self.queries.path],
            "pool": [self.pool],
            "query_embeddings": self.query_embeddings,
            "pool_embeddings": self.pool_embeddings,
            "alignment": distinct([self.alignment]),
        }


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
    bitext: Bitext | None
    test_sets: list[str]  # whose rows are not learnt from
    gates: list[str]
    after: list[str]  # fits that leave part of this one's work in the cache

    def inputs(self) -> Inputs:
        return {
            "pool": distinct([self.pool]),
            "silver": [silver.path for silver in self.silver],
            "bitext": self.bitext.tables if self.bitext else [],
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
class EncoderData:
    """What a model is trained on: a user's files, and tables that other jobs make."""

    text_files: list[UserFile]
    text_tables: list[str]
    bitext_files: list[UserFile]
    bitext_tables: list[Bitext]
    dictionary_files: list[UserFile]
    dictionary_tables: list[str]

    @property
    def files(self) -> list[str]:
        return distinct(file.path for file in [*self.text_files, *self.bitext_files, *self.dictionary_files])

    @property
    def tables(self) -> list[str]:
        bitexts = [path for bitext in self.bitext_tables for path in bitext.tables]
        return distinct([*self.text_tables, *bitexts, *self.dictionary_tables])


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


@dataclass(frozen=True)
class TargetData:
    """What there is in a test set's language."""

    public_dictionary: str | None = None
    dictionary: UserFile | None = None
    bitext: Bitext | None = None
    labelled: str | None = None  # the rows that shots are drawn from

    @property
    def tables(self) -> list[str]:
        return distinct([self.public_dictionary, self.labelled, *(self.bitext.tables if self.bitext else [])])


@dataclass(frozen=True)
class QuerySet:
    language: str
    rows: Shard
    id_space: str  # which two sets have in common only if an id stands for the same row in both
    neighbours: str | None
    target_data: TargetData | None


@dataclass(frozen=True)
class Sweep:
    """One method's settings that differ only in k, and the sets to predict with them."""

    method: str
    params: list[dict[str, Any]]
    axes: list[Axes]  # for each of `params`
    pool: str | None
    fit: str | None
    fitted_pool: str | None  # the pool as a method that learns kept it
    queries: list[QuerySet]


@dataclass(frozen=True, kw_only=True)
class Predict(Settings):
    stage = "predict"
    task: TaskSettings
    sweeps: list[Sweep]
    descriptions: dict[str, str]  # for the methods that adapt
    method_folders: list[str]
    gates: list[str]

    def inputs(self) -> Inputs:
        sets = [queries for sweep in self.sweeps for queries in sweep.queries]
        return {
            "queries": distinct(queries.rows.path for queries in sets),
            "pools": distinct(sweep.pool for sweep in self.sweeps),
            "neighbours": distinct(queries.neighbours for queries in sets),
            "fits": distinct(path for sweep in self.sweeps for path in (sweep.fit, sweep.fitted_pool)),
            "target_data": distinct(path for one in sets if one.target_data for path in one.target_data.tables),
            "gates": self.gates,
        }


@dataclass(frozen=True, kw_only=True)
class ExtractCell(Settings):
    stage = "extract_cell"
    tables: list[str]
    language: str
    pattern: str
    k: int

    def inputs(self) -> Inputs:
        return {"tables": self.tables}


@dataclass(frozen=True, kw_only=True)
class Aggregate(Settings):
    stage = "aggregate"
    tables: list[str]
    cells: list[Axes]  # in the grid's order
    tasks: dict[str, TaskSettings]

    def inputs(self) -> Inputs:
        return {"tables": self.tables}


@dataclass(frozen=True, kw_only=True)
class ValidationTable(Settings):
    stage = "validation_table"
    checks: list[str]

    def inputs(self) -> Inputs:
        return {"checks": self.checks}


@dataclass(frozen=True, kw_only=True)
class Similarity(Settings):
    stage = "similarity"
    pairs: list[tuple[str, str]]


@dataclass(frozen=True, kw_only=True)
class Encoders(Settings):
    stage = "encoders"
    studies: list[EncoderStudy]

    def inputs(self) -> Inputs:
        sets = [path for study in self.studies for one in study.languages.values() for path in vars(one).values()]
        return {"rows": distinct([*sets, *(study.pool for study in self.studies)])}


@dataclass(frozen=True, kw_only=True)
class Report(Settings):
    stage = "report"
    report: ReportInputs
    metrics: str

    def inputs(self) -> Inputs:
        report = self.report
        return {
            "metrics": [self.metrics],
            "predictions": [report.predictions],
            "analyses": distinct([report.validation, report.similarity, report.encoders]),
            "neighbours": distinct(ranking.neighbours for ranking in report.rankings),
            "pools": distinct(ranking.pool for ranking in report.rankings),
        }


@dataclass(frozen=True, kw_only=True)
class Fetch(Settings):
    stage = "fetch"
    rows: list[str]
    downloads: list[str]  # models

    def inputs(self) -> Inputs:
        return {"rows": self.rows}
