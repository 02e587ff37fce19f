"""Download the public data sets, or take them from a mirror, and read their own formats.

A row's id is its line's number from 1 (the data set's own id in SIB-200), so whole translations share their ids.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

import polars as pl
lazy import requests

from parc.datasets.catalog import SOURCES, PublicSet, matches_checksum
from parc.datasets.label_sets import SEPARATOR
from parc.datasets.rows import make_rows, stable_hash, usable
from parc.datasets.words.sentences import ENTITIES, PARSE, POS
from parc.errors import ParcError
from parc.formats.file import TableFile
from parc.formats.reading import open_table
from parc.storage.files import atomic
from parc.storage.places import user_cache
lazy from parc.datasets.words.files import read_sentences
lazy from parc.datasets.words.labels import with_classes

AMAZON = {"1": "negative", "2": "positive"}
AG_NEWS = {"0": "world", "1": "sports", "2": "business", "3": "tech"}
XNLI = {"0": "entailment", "1": "neutral", "2": "contradiction"}
REVIEW_SEPARATOR = "_" * 26
# The topics of MasakhaNEWS's English files. Other languages also have religion, which no English row could teach.
NEWS_TOPICS = ["business", "entertainment", "health", "politics", "sports", "technology"]
EMOTIONS = ["anger", "fear", "joy", "sadness", "surprise"]
ENTITY_TYPES = ["LOC", "ORG", "PER"]
ROWS_PER_SENTIMENT = 300
TRANSLATORS_NOTE = re.compile(r"[(\[{\uff08][^)\]}\uff09]*[)\]}\uff09]?")  # some lack the closing bracket
ALTERNATIVES = re.compile("[/;]")


def fetch(name: str, checksum: str, sources: Mapping[str, str] = SOURCES) -> Path:
    """A file from its pinned commit. A stored copy that fails its checksum is downloaded again."""
    target = user_cache() / "data" / name
    if target.exists() and matches_checksum(target.read_bytes(), checksum):
        return target
    source = max((start for start in sources if name.startswith(start)), key=len)
    url = sources[source] + name.partition("/")[2]
    try:
        response = requests.get(url, timeout=30)
        response.raise_for_status()
    except requests.RequestException as error:
        raise ParcError(
            f"Cannot download {url} ({type(error).__name__}). Check the network, or set `mirror` to a local copy."
        ) from None
    if not matches_checksum(response.content, checksum):
        raise ParcError(f"The download of {name} does not match its checksum. Try again, or set `mirror`.")
    with atomic(target) as temporary:
        temporary.write_bytes(response.content)
    return target


def _lines(path: Path) -> list[str]:
    return "".join(TableFile(path, options={}).lines()).split("\n")


def _fields(path: Path, count: int) -> list[Sequence[str]]:
    """Tab-separated columns with no quoting. Tabs beyond the last `count` - 1 belong to the first."""
    rows = {number: line.rsplit("\t", count - 1) for number, line in enumerate(_lines(path), 1) if line.strip()}
    short = next((number for number, fields in rows.items() if len(fields) < count), None)
    if short or not rows:
        raise ParcError(f"{path}, line {short or 1}: expected {count} tab-separated fields. Copy the file again.")
    return list(zip(*rows.values(), strict=True))


def _labelled(path: Path, names: dict[str, str], pair: bool = False) -> pl.DataFrame:
    *texts, codes = _fields(path, 3 if pair else 2)
    labels = [names.get(code.strip()) for code in codes]
    if None in labels:
        row = labels.index(None)
        raise ParcError(f"{path}, row {row + 1}: the label {codes[row]!r} is not one of {', '.join(names)}.")
    return make_rows(texts[0], text_b=texts[1] if pair else None, label=labels)


def _reviews(negative: Path, positive: Path) -> pl.DataFrame:
    parts = ["\n".join(_lines(path)).split(REVIEW_SEPARATOR)[1:] for path in (negative, positive)]
    labels = [label for label, reviews in zip(AMAZON.values(), parts, strict=True) for _ in reviews]
    return make_rows(parts[0] + parts[1], label=labels)


def _indexed(translations: Path, english: Path) -> pl.DataFrame:
    indices, premises, hypotheses = _fields(translations, 3)
    labels = _labelled(english, XNLI, pair=True)["label"].gather([int(index) for index in indices])
    return make_rows(premises, text_b=hypotheses, label=labels, id=(str(int(index) + 1) for index in indices))


def _sib(path: Path) -> pl.DataFrame:
    table = open_table(TableFile(path, options={}))
    text, label, number = map(table.require, ["text", "category", "index_id"])
    return pl.concat(
        make_rows(chunk.values(text), label=chunk.values(label), id=chunk.values(number)) for chunk in table.chunks()
    )


def _columns(path: Path, names: list[str], separator: str = "\t") -> pl.DataFrame:
    """From a table with a header and standard quoting."""
    try:
        return pl.read_csv(path, separator=separator, columns=names, infer_schema=False, glob=False)
    except pl.exceptions.PolarsError:
        raise ParcError(f"{path} is not a table with the columns {', '.join(names)}. Copy the file again.") from None


def _tweets(path: Path) -> pl.DataFrame:
    """The files have a header, and double their quotation marks although no field is quoted."""
    tweets, labels = _fields(path, 2)
    return make_rows([tweet.replace('""', '"') for tweet in tweets[1:]], label=labels[1:])


def _headlines(*paths: Path) -> pl.DataFrame:
    table = pl.concat(_columns(path, ["category", "headline"]) for path in paths)
    rows = make_rows(table["headline"].to_list(), label=table["category"])
    return rows.filter(pl.col("label").is_in(NEWS_TOPICS))


def _emotions(path: Path) -> pl.DataFrame:
    """Those that English has. The other languages also have disgust, which no English row could teach."""
    table = _columns(path, ["text", *EMOTIONS], separator=",")
    if not all(table[emotion].is_in(["0", "1"]).fill_null(False).all() for emotion in EMOTIONS):
        raise ParcError(f"{path} has an emotion that is neither 0 nor 1. Copy the file again.")
    felt = [pl.when(pl.col(emotion) == "1").then(pl.lit(emotion)) for emotion in EMOTIONS]
    labels = table.select(pl.concat_str(felt, separator=SEPARATOR, ignore_nulls=True)).to_series()
    return make_rows(table["text"].to_list()).with_columns(label=labels)


def _emotions_as_sentiments(path: Path) -> pl.DataFrame:
    """Rows with mixed feelings, or with only fear or surprise, are left out."""
    table = _columns(path, ["text", *EMOTIONS], separator=",")
    anger, fear, joy, sadness, surprise = (pl.col(emotion) == "1" for emotion in EMOTIONS)
    sentiment = (
        pl.when(joy & ~(anger | sadness | fear))
        .then(pl.lit("positive"))
        .when((anger | sadness) & ~joy)
        .then(pl.lit("negative"))
        .when(~(anger | fear | joy | sadness | surprise))
        .then(pl.lit("neutral"))
    )
    rows = make_rows(table["text"].to_list(), label=table.select(sentiment).to_series())
    draw = pl.Series([stable_hash(text) for text in table["text"]])
    is_drawn = pl.col("draw").rank("ordinal").over("label") <= ROWS_PER_SENTIMENT
    return rows.with_columns(draw=draw).filter(pl.col("label").is_not_null() & is_drawn).drop("draw")


def _dictionary(*paths: Path) -> pl.DataFrame:
    """A row for each translation of each English word or phrase."""
    entries = [entry for path in paths for entry in _entries(path)]
    return make_rows([translation for translation, _ in entries], text_b=[english for _, english in entries])


def _entries(path: Path) -> list[tuple[str, str]]:
    entries = []
    for line in _lines(path):
        english, _, translations = line.partition("\t")
        english = _without_notes(english)
        for translation in ALTERNATIVES.split(_without_notes(translations)):
            if english and translation.strip():
                entries.append((translation, english))
    if not entries:
        raise ParcError(f"{path} has no line with a word, a tab and its translation. Copy the file again.")
    return entries


def _without_notes(entry: str) -> str:
    return " ".join(TRANSLATORS_NOTE.sub(" ", entry).split())


def _aligned_lines(translation: Path, english: Path) -> pl.DataFrame:
    texts, originals = ("\n".join(_lines(path)).removesuffix("\n").split("\n") for path in (translation, english))
    if len(texts) != len(originals):
        raise ParcError(
            f"{translation} has {len(texts):,} lines, and {english} has {len(originals):,}. Copy both files again."
        )
    return usable(make_rows(texts, text_b=originals))


def _paragraphs(path: Path) -> pl.DataFrame:
    """The English Web Treebank's text, labelled by its genre."""
    genres: list[str] = []
    paragraphs: list[list[str]] = []
    for line in _lines(path):
        key, _, value = line.partition(" = ")
        if key == "# newpar id":
            genres.append(value.partition("-")[0])
            paragraphs.append([])
        elif key == "# text" and paragraphs:
            paragraphs[-1].append(value)
    return make_rows([" ".join(sentences) for sentences in paragraphs], label=genres)


def _sentences(kind: str, path: Path) -> pl.DataFrame:
    return read_sentences(TableFile(path, options={}), kind)


def _entities(path: Path) -> pl.DataFrame:
    """The types that the English and the African sets share. The others are MasakhaNER's dates, and UNER's OTH."""
    return with_classes(_sentences(ENTITIES, path), ENTITIES, ENTITY_TYPES, source=None)


READERS: dict[str, Callable[..., pl.DataFrame]] = {
    "amazon": lambda path: _labelled(path, AMAZON),
    "reviews": _reviews,
    "ag_news": lambda path: _labelled(path, AG_NEWS),
    "xnli": lambda path: _labelled(path, XNLI, pair=True),
    "indexed": _indexed,
    "sib200": _sib,
    "afrisenti": _tweets,
    "masakhanews": _headlines,
    "brighter": _emotions,
    "brighter_sentiment": _emotions_as_sentiments,
    "gatitos": _dictionary,
    "seed": _aligned_lines,
    "ewt": _paragraphs,
    "pos": partial(_sentences, POS),
    "parse": partial(_sentences, PARSE),
    "entities": _entities,
}


def _mirrored(mirror: Path, name: str) -> Path:
    if not mirror.is_dir():
        raise ParcError(f"mirror: the folder {mirror} does not exist. Correct it, or remove it to download the data.")
    if not (mirror / name).is_file():
        raise ParcError(f"mirror: {mirror / name} does not exist. Copy it there, or use no mirror to download it.")
    return mirror / name


def read_public(part: PublicSet, mirror: Path | None) -> pl.DataFrame:
    paths = [_mirrored(mirror, name) if mirror else fetch(name, checksum) for name, checksum in part.files.items()]
    return READERS[part.reader](*paths)
