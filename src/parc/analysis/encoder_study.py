"""Which files the analyses of an encoder read. Planning imports this, so it imports nothing heavy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class StudySets:
    """The paths of one language's tables. A `source_` set is the English one that it translates, id by id."""

    test: str
    source_test: str | None = None
    pool: str | None = None
    source_pool: str | None = None


@dataclass(frozen=True)
class EncoderStudy:
    task: str
    model: str
    source: str | None  # the pool's language
    pool: str | None  # the path of the table that subword overlap is measured with
    languages: dict[str, StudySets]
    words: bool = False  # whether to retrieve words too
