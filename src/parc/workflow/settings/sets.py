"""The settings of the stages that read, translate, check and fetch sets of rows."""

from dataclasses import dataclass

from parc.datasets.catalog import PublicSet
from parc.translation.settings import TranslatorSettings
from parc.workflow.settings.base import Inputs, Settings, UserFile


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
class Fetch(Settings):
    stage = "fetch"
    rows: list[str]
    downloads: list[str]  # models

    def inputs(self) -> Inputs:
        return {"rows": self.rows}
