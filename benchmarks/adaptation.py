"""What a dictionary, a bitext and checked rows add to `auto`'s fit, with all texts encoded; and a dictionary's pace."""

from dataclasses import replace
from pathlib import Path
from string import ascii_lowercase

import polars as pl

from benchmarks.inputs import MIRROR, rows
from benchmarks.timing import Work, show, timed
from parc.datasets.catalog import PublicSet
from parc.datasets.public import read_public
from parc.datasets.target_data import public_bitext, public_dictionary
from parc.estimators.fitted import FittedMethod
from parc.methods.data import TrainingData, dictionary_in
from parc.methods.linear.space import JOINED
from parc.methods.registry import method_named
from parc.models.engine import Engine
from parc.storage.places import user_cache
from parc.tasks.classification import Classification

ROWS = 300
COPIES = 16  # of Seed, which make 99,088 pairs


def public(part: PublicSet | None) -> pl.DataFrame:
    assert part
    return read_public(part, Path(MIRROR) if MIRROR else None)


def enlarged(bitext: pl.DataFrame) -> pl.DataFrame:
    """Each copy gives the long words another ending, so that the vocabulary grows too."""
    endings = ascii_lowercase[:COPIES]
    return pl.concat(bitext.with_columns(pl.col("text").str.replace_all(r"\w{7,}", f"${{0}}{end}")) for end in endings)


def training_data(kind: str, language: str) -> TrainingData:
    data = TrainingData(rows("sib200", "pool", ["eng_Latn"], 701))
    if kind == "dictionary":
        return replace(data, dictionary=dictionary_in(public(public_dictionary(language))))
    if kind == "bitext":
        return replace(data, bitext=public(public_bitext(language)))
    if kind == "large bitext":
        return replace(data, bitext=enlarged(public(public_bitext(language))))
    if kind == "checked":
        return replace(data, checked=rows("sib200", "pool", [language], ROWS))
    return data


def fitted(data: TrainingData, engine: Engine) -> FittedMethod:
    method = method_named("auto")
    task = Classification(sorted(data.pool["label"].unique()))
    return FittedMethod.fit(method, task, data, method.Params(), engine)


def fitting(kind: str, language: str) -> Work:
    data = training_data(kind, language)
    engine = Engine(user_cache())
    for model in JOINED:  # as in a first run, the encoders are in memory
        list(engine.encoder(model)(data.pool["text"].head(50).to_list()))
    fitted(data, engine)  # which leaves every text's vectors in the cache
    return lambda: fitted(data, engine).has_gloss


def labelling(kind: str, language: str) -> Work:
    queries = rows("sib200", "pool", [language], ROWS)
    classifier = replace(fitted(training_data(kind, language), Engine(user_cache())), engine=Engine(None))
    classifier.predict(queries[:8])
    return lambda: len(classifier.predict(queries[8:]))


def run() -> None:
    timings = {kind: timed(fitting, kind, "bam_Latn") for kind in ("nothing", "dictionary", "bitext", "checked")}
    timings["bitext with no spaces"] = timed(fitting, "bitext", "shn_Mymr")
    timings["99,088 pairs"] = timed(fitting, "large bitext", "bam_Latn")
    show(f"Fitting, with 6,193 pairs or {ROWS} checked rows", 1, timings)
    for language in ("bam_Latn", "lin_Latn"):
        timings = {kind: timed(labelling, kind, language) for kind in ("nothing", "dictionary")}
        show(f"Labelling {language}", ROWS - 8, timings)
