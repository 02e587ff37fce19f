"""A base model and some data, to a standard model folder."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial

import polars as pl

from parc.alignment.word_links import Aligner, linked_pairs
from parc.datasets.rows import read_table, stable_hash, usable
from parc.methods.bitext import sound_pairs
from parc.methods.data import Dictionary, merged
from parc.methods.finetune.switching import switched
from parc.models.engine import SECOND_LANGUAGE, Engine
from parc.training.config import MASKED_LM, Architecture, EncoderConfig
from parc.training.encoders.bases import check_base
from parc.training.encoders.checkpoints import train_aligned, train_masked_lm
from parc.training.encoders.linked_pairs import LinkedPair, linked_dataset
from parc.training.encoders.scratch import untrained_model_for
from parc.training.encoders.sharing import checkpoints_by_language, table_rows
from parc.training.encoders.texts import text_dataset, unknown_words
from parc.training.encoders.vocabulary import with_vocabulary_for
from parc.training.export import export_model
from parc.workflow.settings.base import UserFile, distinct
from parc.workflow.settings.learning import EncoderData, Texts, TextTable, TrainModel
from parc.workflow.settings.sets import Labelling
from parc.workflow.stages.dictionaries import dictionary_from
from parc.workflow.stages.job import Job
from parc.workflow.stages.prepare import read_file
from parc.workflow.stages.tables import bitext_pairs


def run(settings: TrainModel, job: Job) -> None:
    config = EncoderConfig(**settings.config)
    if isinstance(settings.base, str):
        check_base(job.engine.model(settings.base), config)
    if config.objective == MASKED_LM:
        _pretrain(settings, config, job)
    else:
        _align(settings, config, job)


def _pretrain(settings: TrainModel, config: EncoderConfig, job: Job) -> None:
    engine = job.engine
    of_second = _texts(settings.data.second_text)
    sources = [*_texts(settings.data.text), *of_second]
    entries = _entries(_both_ways(_dictionary(settings.data)))
    translations = distinct([translation for _, translation in entries])
    with _base_for([text for texts in (*sources, translations) for text in texts], settings, config, engine) as base:
        unknown = unknown_words(translations, engine.tokenizer(base))
        dictionary = merged({word: [translation]} for word, translation in entries if translation not in unknown)
        switch = partial(switched, dictionary=dictionary, seed=config.seed) if dictionary else None
        dataset = text_dataset(sources, engine.tokenizer(base), config, switch, len(of_second))
        checkpoint = train_masked_lm(engine, base, dataset)
        if dataset.languages.any():
            first, second = checkpoints_by_language(checkpoint, table_rows(engine.tokenizer(base), config))
            export_model(engine.model(base).with_changes(first), job.output)
            export_model(engine.model(base).with_changes(second), job.output / SECOND_LANGUAGE)
        else:
            export_model(engine.model(base).with_changes(checkpoint), job.output)


def _base_for(
    texts: list[str], settings: TrainModel, config: EncoderConfig, engine: Engine
) -> AbstractContextManager[str]:
    if isinstance(settings.base, dict):
        return untrained_model_for(texts, Architecture(**settings.base), config)
    if config.vocabulary:
        return with_vocabulary_for(texts, engine, settings.base, config)
    return nullcontext(settings.base)


def _align(settings: TrainModel, config: EncoderConfig, job: Job) -> None:
    assert isinstance(settings.base, str)
    engine = job.engine
    pairs = [LinkedPair([word], [translation], [(0, 0)]) for word, translation in _entries(_dictionary(settings.data))]
    if settings.aligner:
        aligner = Aligner.of(engine, settings.aligner)
        pairs += [pair for bitext in _bitexts(settings.data) for pair in linked_pairs(bitext, aligner, engine)]
    dataset = linked_dataset(pairs, engine.tokenizer(settings.base), config)
    checkpoint = train_aligned(engine, settings.base, dataset)
    export_model(engine.model(settings.base).with_changes(checkpoint), job.output)


def _texts(given: Texts) -> list[list[str]]:
    """Those of each source, bar any that came before. A pair gives two."""
    tables = [
        *(rows_in(file, pair=None) for file in given.files),
        *(part_of(read_table(one.path), one) for one in given.tables),
    ]
    seen: set[str] = set()
    sources = []
    for table in tables:
        sources.append([text for text in distinct([*table["text"], *table["text_b"]]) if text not in seen])
        seen.update(sources[-1])
    return sources


def part_of(rows: pl.DataFrame, table: TextTable) -> pl.DataFrame:
    """Which rows goes by their first text, so that two halves never have the same one."""
    rows = usable(rows)
    if table.is_bitext:
        rows = rows.with_columns(text_b=None)
    if table.half is None and table.rows is None:
        return rows
    rows = rows.with_columns(draw=pl.Series(list(map(stable_hash, rows["text"])), dtype=pl.Int64))
    if table.half:
        rows = rows.filter(pl.col("draw") % 2 + 1 == table.half)
    return rows.sort("draw")[: table.rows]


def _bitexts(data: EncoderData) -> Iterator[pl.DataFrame]:
    bitexts = [rows_in(file, pair=True) for file in data.bitext_files]
    bitexts += map(bitext_pairs, data.bitext_tables)
    return map(sound_pairs, bitexts)


def rows_in(file: UserFile, pair: bool | None) -> pl.DataFrame:
    return usable(read_file(file, pair, Labelling(), labelled=False, is_test=False))


def _dictionary(data: EncoderData) -> Dictionary:
    return dictionary_from(data.dictionary_files, data.dictionary_tables)


def _entries(dictionary: Dictionary) -> list[tuple[str, str]]:
    return [(word, translation) for word, translations in dictionary.items() for translation in translations]


def _both_ways(dictionary: Dictionary) -> Dictionary:
    """The text may be in either language."""
    return merged([dictionary, *({translation.casefold(): [word]} for word, translation in _entries(dictionary))])
