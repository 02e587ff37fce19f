"""One table of languages: their codes, names, scripts and Wikipedia sizes."""

import csv
from dataclasses import dataclass
from functools import cache

from parc.storage.places import RESOURCES

TABLE = RESOURCES / "languages.tsv"
VARIANTS = ("-human", "-machine")  # two translations of one test set


@dataclass(frozen=True)
class Language:
    code: str  # two letters where the language has them
    iso3: str  # as lang2vec lists it
    flores: str
    google: str
    name: str
    script: str
    wikisize: int | None  # log2 of its Wikipedia's size in MB


@cache
def _index() -> dict[str, Language]:
    with TABLE.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    table = [Language(**row | {"wikisize": int(row["wikisize"]) if row["wikisize"] else None}) for row in rows]  # type: ignore[arg-type]
    index: dict[str, Language] = {}
    for names in zip(
        *((one.code, one.flores, one.iso3, one.flores[:3], one.google, one.name) for one in table), strict=True
    ):
        for name, language in zip(names, table, strict=True):
            if name:
                index.setdefault(name.casefold(), language)
    return index


def base(name: str) -> str:
    """The language of a test set's name: `sw` for `sw-human`."""
    for variant in VARIANTS:
        name = name.removesuffix(variant)
    return name


def find(name: str) -> Language | None:
    """By any of its codes, or its English name."""
    return _index().get(base(name).casefold())


def canonical_code(name: str) -> str:
    language = find(name)
    return language.code if language else base(name)
