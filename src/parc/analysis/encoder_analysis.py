"""Run studies of encoders, into one row for each model, language, layer and measure."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from parc.alignment.procrustes import centred_target, fit_procrustes, map_source, map_target
from parc.analysis.encoder_study import EncoderStudy, StudySets
from parc.analysis.encoders import language_id, linear_cka, overlap, precision_at_one, translated_words
from parc.datasets.languages import ENGLISH, ENGLISH_COPY, canonical_code
from parc.datasets.rows import joined, read_table, stable_hash, usable
from parc.models.engine import Engine

# Each is for one language.
MOST_ROWS = 1000
MOST_PROBED = 200
FEWEST_PAIRS = 4
COLUMNS = pl.Schema(
    {
        "task": pl.String(),
        "model": pl.String(),
        "language": pl.String(),
        "layer": pl.Int64(),
        "measure": pl.String(),
        "value": pl.Float64(),
        "source": pl.String(),
    }
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Measures:
    values: dict[str, float]
    language: str | None = None  # None if they are of all languages together
    layer: int | None = None  # None if they are of the vocabulary


@dataclass(frozen=True)
class ProbeSample:
    states: np.ndarray  # [rows, layers, width]
    held_out: np.ndarray


@dataclass(frozen=True)
class ParallelStates:
    """Both are [rows, layers, width], and a row of one translates that row of the other."""

    target: np.ndarray
    source: np.ndarray

    def rows(self, chosen: np.ndarray) -> ParallelStates:
        return ParallelStates(self.target[chosen], self.source[chosen])


def analyse_encoders(engine: Engine, studies: Sequence[EncoderStudy]) -> pl.DataFrame:
    rows = []
    for study in studies:
        for measures in _run_study(engine, study):
            for name, value in measures.values.items():
                rows.append((study.task, study.model, measures.language, measures.layer, name, value, study.source))
    return pl.DataFrame(rows, COLUMNS, orient="row")


def _run_study(engine: Engine, study: EncoderStudy) -> Iterator[Measures]:
    tokenizer = engine.tokenizer(study.model)
    pool_tokens = None
    if study.pool:
        encoded_pool = tokenizer.encode(_read_texts(study.pool)["text"].to_list())
        pool_tokens = list({token for ids in encoded_pool for token in ids})
    samples = {}
    for language, sets in study.languages.items():
        test = _read_texts(sets.test)
        texts = test["text"].to_list()
        vocabulary = engine.coverage(study.model, texts)
        if pool_tokens is not None:
            vocabulary |= overlap(tokenizer.encode(texts), [pool_tokens], tokenizer.unknown)
        yield Measures(vocabulary, language)
        if texts:
            reader = study.model if canonical_code(language) == ENGLISH else engine.for_second_language(study.model)
            samples[language] = _probe_sample(engine, reader, test)
        if sets.source_test is None:
            continue
        pairs = _pairs(test, _read_texts(sets.source_test))
        if len(pairs) < FEWEST_PAIRS:
            log.warning("%s shares too few ids with its source for CKA and Procrustes.", sets.test)
            continue
        bitext = _read_bitext(sets)
        for layer, values in enumerate(_against_source(engine, study.model, pairs, bitext)):
            yield Measures(values, language, layer)
        if study.words:
            sentences = pairs if bitext is None else pl.concat([pairs, bitext])
            for layer, precision in enumerate(_word_retrieval(engine, study.model, sentences, language)):
                yield Measures({"word_retrieval": precision}, language, layer)
    for layer, accuracy in enumerate(_language_id_by_layer(samples)):
        yield Measures({"language_id": accuracy}, layer=layer)


def _read_texts(path: str) -> pl.DataFrame:
    """In an order, and in halves, that go by the id, so that a sentence's translations stay together."""
    rows = usable(read_table(path))
    draws = pl.Series([stable_hash(name) for name in rows["id"]], dtype=pl.Int64)
    return rows.select("id", text=joined(rows), draw=draws, held_out=draws % 2 == 0).sort("draw")


def _read_bitext(sets: StudySets) -> pl.DataFrame | None:
    if sets.pool is None or sets.source_pool is None:
        return None
    pairs = _pairs(_read_texts(sets.pool), _read_texts(sets.source_pool))
    return pairs if len(pairs) >= FEWEST_PAIRS else None


def _pairs(target: pl.DataFrame, source: pl.DataFrame) -> pl.DataFrame:
    both = target.select("id", target="text").join(source.select("id", source="text"), on="id", maintain_order="left")
    return both.head(MOST_ROWS)


def _probe_sample(engine: Engine, model: str, test: pl.DataFrame) -> ProbeSample:
    states = engine.layer_means(model, test["text"].head(MOST_ROWS).to_list())
    return ProbeSample(states[:MOST_PROBED].copy(), test["held_out"].head(MOST_PROBED).to_numpy())


def _language_id_by_layer(samples: Mapping[str, ProbeSample]) -> list[float]:
    if len(samples) < 2:
        return []
    states = np.concatenate([sample.states for sample in samples.values()])
    held_out = np.concatenate([sample.held_out for sample in samples.values()])
    languages = np.repeat(list(samples), [len(sample.states) for sample in samples.values()])
    if not held_out.any() or len(set(languages[~held_out])) < 2:
        return []
    return [language_id(states[:, layer], languages, held_out) for layer in range(states.shape[1])]


def _against_source(
    engine: Engine, model: str, pairs: pl.DataFrame, bitext: pl.DataFrame | None
) -> Iterator[dict[str, float]]:
    """Each layer's measures. With no bitext, the rotation is fitted to half of the pairs and scored on the rest."""
    states = _states(engine, model, pairs)
    if bitext is None:
        is_held_out = np.arange(len(pairs)) % 2 == 0
        train = states.rows(~is_held_out)
        held_out = states.rows(is_held_out)
    else:
        train = _states(engine, model, bitext)
        held_out = states
    for layer in range(states.target.shape[1]):
        yield _cka(states, layer) | _retrieval(train, held_out, layer)


def _word_retrieval(engine: Engine, model: str, sentences: pl.DataFrame, language: str) -> list[float]:
    """For each layer. Each word is read by itself."""
    words = translated_words(sentences["target"].to_list(), sentences["source"].to_list())
    if language != ENGLISH_COPY:
        words = [(target, source) for target, source in words if target != source]
    if len(words) < FEWEST_PAIRS:
        return []
    states = _states(engine, model, pl.DataFrame(words[:MOST_ROWS], ["target", "source"], orient="row"))
    target = states.target - states.target.mean(0)
    source = states.source - states.source.mean(0)
    return [precision_at_one(target[:, layer], source[:, layer]) for layer in range(target.shape[1])]


def _states(engine: Engine, model: str, pairs: pl.DataFrame) -> ParallelStates:
    target = engine.layer_means(engine.for_second_language(model), pairs["target"].to_list())
    source = engine.layer_means(model, pairs["source"].to_list())
    return ParallelStates(target, source)


def _cka(states: ParallelStates, layer: int) -> dict[str, float]:
    target = states.target[:, layer]
    source = states.source[:, layer]
    # The rows are in a random order already, so a shift by one pairs each with a stranger.
    return {"cka": linear_cka(target, source), "cka_shuffled": linear_cka(target, np.roll(source, 1, 0))}


def _retrieval(train: ParallelStates, held_out: ParallelStates, layer: int) -> dict[str, float]:
    alignment = fit_procrustes(train.target[:, layer], train.source[:, layer])
    target = held_out.target[:, layer]
    source = held_out.source[:, layer]
    centred_source = map_source(alignment, source)
    return {
        "retrieval": precision_at_one(target, source),
        "retrieval_centred": precision_at_one(centred_target(alignment, target), centred_source),
        "retrieval_procrustes": precision_at_one(map_target(alignment, target), centred_source),
    }
