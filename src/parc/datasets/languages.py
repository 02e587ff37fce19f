"""One table of languages: their codes, names, scripts and Wikipedia sizes."""

import csv
import difflib
import re
import unicodedata
from dataclasses import dataclass
from functools import cache

from parc.errors import ParcError
from parc.storage.places import RESOURCES

TABLE = RESOURCES / "languages.tsv"
ENGLISH = "en"
ENGLISH_COPY = "en-copy"  # the English test set, as a bilingual model's second language
VARIANTS = ("-human", "-machine")  # two translations of one test set
REGION = re.compile(r"-(?:[a-z]{2}|[0-9]{3})$")  # as in sw-KE and es-419
LONGEST_CODE = 3  # letters. Any code is a letter away from several others, so none is worth suggesting


@dataclass(frozen=True)
class Language:
    code: str  # two letters where the language has them
    iso3: str  # as lang2vec lists it
    flores: str
    google: str
    name: str
    script: str
    wikisize: int | None  # log2 of its Wikipedia's size in MB


def base(name: str) -> str:
    """The language of a test set's name: `sw` for `sw-human`."""
    for variant in VARIANTS:
        name = name.removesuffix(variant)
    return name


def find(name: str) -> Language | None:
    """By any of its codes or English names. A code may have a region, and the language's own script."""
    key = _key(base(name))
    return _index().get(key) or _index().get(REGION.sub("", key))


def require(name: str) -> Language:
    if language := find(name):
        return language
    raise ParcError(
        f"Unknown language {name!r}.{_suggestion(name)} "
        "Give its English name or its code, such as Swahili, sw or swh_Latn."
    )


def canonical_code(name: str) -> str:
    """A name with a region stays as it is, so that pt-BR and pt-PT can be two test sets."""
    language = _index().get(_key(base(name)))
    return language.code if language else base(name)


def _suggestion(name: str) -> str:
    key = _key(name)
    language = _index().get(key.partition("-")[0])
    if language is None and len(key) > LONGEST_CODE:
        close = difflib.get_close_matches(key, _index(), n=1, cutoff=0.75)
        language = _index()[close[0]] if close else None
    return f" Did you mean {language.name} ({language.code})?" if language else ""


def _key(name: str) -> str:
    """The same for names that differ in case, accents, apostrophes, brackets or separators."""
    letters = unicodedata.normalize("NFKD", name.casefold())
    plain = re.sub("[\u0300-\u036f'\u2019\u02bc()]", "", letters)
    return re.sub(r"[\s_-]+", "-", plain.strip())


@cache
def _index() -> dict[str, Language]:
    with TABLE.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    aliases = [row.pop("aliases").split(",") for row in rows]
    table = [Language(**row | {"wikisize": int(row["wikisize"]) if row["wikisize"] else None}) for row in rows]  # type: ignore[arg-type]
    # Where two languages share a name, the earlier kind of name wins, and then the earlier row.
    names = [
        *((one.code, one) for one in table),
        *((one.flores, one) for one in table),
        *((one.iso3, one) for one in table),
        *((one.flores[:3], one) for one in table),
        *((one.google, one) for one in table),
        *((one.name, one) for one in table),
        *((alias, one) for one, its_aliases in zip(table, aliases, strict=True) for alias in its_aliases),
        *((f"{code}-{one.script}", one) for one in table for code in (one.code, one.iso3)),
    ]
    index: dict[str, Language] = {}
    for name, language in names:
        if name:
            index.setdefault(_key(name), language)
    return index
