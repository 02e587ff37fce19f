"""`parc tag`: fit or load a tagger, and stream the input through it."""

import logging
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl
from rich.console import Console

from parc.cli.data import read_bitexts, read_dictionaries
from parc.cli.destination import STDOUT, check_destination, check_spares_saved, destination
from parc.cli.evaluation import table_by_label
from parc.cli.files import readable
from parc.cli.settings import as_option
from parc.cli.tag_options import TagOptions
from parc.cli.tag_output import TagOutput
from parc.datasets import languages
from parc.datasets.words.documents import Document, Tagged
from parc.datasets.words.files import WordFile, open_words, read_sentences
from parc.datasets.words.labels import require_labels
from parc.datasets.words.sentences import PARSE, spaced
from parc.errors import ParcError
from parc.estimators.data import dictionary_for
from parc.estimators.fitted import FittedMethod
from parc.estimators.saving import check_free, load_classifier, save_classifier
from parc.estimators.settings import find_method
from parc.estimators.tagging import GivenSentences, fit_tagger, kind_named, tag_documents, with_checked_sentences
from parc.estimators.word_evaluation import WordEvaluation
from parc.formats.file import TableFile
from parc.methods.data import merged, no_rows
from parc.models.engine import UNKNOWN_SAMPLE, Engine
from parc.progress import progress
from parc.storage.places import user_cache
from parc.tasks.words.parsing import MAX_PARSED_WORDS

INPUT_OPTIONS = {"text_column": "--text-column", "encoding": "--encoding", "sheet": "--sheet"}

log = logging.getLogger(__name__)


@dataclass
class Survey:
    """What a first reading of the input finds. Any fault in it then shows before minutes of training."""

    words: int = 0
    sentences: int = 0
    sample: list[str] = field(default_factory=list)  # of sentences, from all over the file
    stride: int = 1

    def add(self, document: Document) -> None:
        for sentence in document.sentences:
            if self.sentences % self.stride == 0:
                self.sample.append(spaced(sentence.words))
            self.sentences += 1
            self.words += len(sentence.words)
        if len(self.sample) >= 2 * UNKNOWN_SAMPLE:
            self.sample = self.sample[::2]
            self.stride *= 2


def tag_file(options: TagOptions) -> None:
    engine = Engine(user_cache() if options.cache else None, options.precision, device=options.device)
    check_destination(options.output, options.files_read)
    check_spares_saved(options.output, options.save)
    if options.save:
        check_free(options.save)
    loaded = _loaded(options.load, options, engine) if options.load else None
    kind = loaded.task.kind if loaded else kind_named(options.task)
    given = TableFile(
        Path(options.input), options.text_column, encoding=options.encoding, sheet=options.sheet, options=INPUT_OPTIONS
    )
    with readable(given) as file, destination(options.output, [options.input]) as path:
        source = open_words(file, None if options.ignore_gold else kind)
        output = TagOutput(options.output, options.format, source, kind)
        with _as_gold_tags(file, source.kind):
            survey = _surveyed(source, kind, output)
        fitted = _with_checked(loaded, options) if loaded else _fitted(kind, options, engine)
        if options.save:
            save_classifier(fitted, options.save, list(fitted.task.classes))
        fitted.warn_of_unknown_tokens(survey.sample, file.name)
        evaluation = WordEvaluation(fitted)
        output.write(path, fitted.task.classes, _tagged(fitted, source, survey, evaluation))
    where = "" if options.output == STDOUT else f" into {options.output}"
    log.info(
        "Tagged %s words in %s sentences with %s%s.",
        f"{survey.words:,}",
        f"{survey.sentences:,}",
        fitted.method.name,
        where,
    )
    if evaluation.sentences:
        evaluation.warn(file.name)
        _show(evaluation, Console(stderr=options.output == STDOUT, highlight=False, soft_wrap=True))


@contextmanager
def _as_gold_tags(file: TableFile, kind: str | None) -> Iterator[None]:
    """Says so if a fault is only in the input's gold tags."""
    try:
        yield
    except ParcError as error:
        if kind and _is_readable(file, None) and not _is_readable(file, kind):
            raise ParcError(f"{error} To tag it without scoring, use --ignore-gold.") from None
        raise


def _is_readable(file: TableFile, kind: str | None) -> bool:
    try:
        deque(open_words(file, kind).documents(), maxlen=0)
    except ParcError:
        return False
    return True


def _surveyed(source: WordFile, kind: str, output: TagOutput) -> Survey:
    survey = Survey()
    for document in source.documents():
        survey.add(document)
        output.note(document)
        longest = max((len(sentence.words) for sentence in document.sentences), default=0)
        if kind == PARSE and longest > MAX_PARSED_WORDS:
            raise ParcError(
                f"{source.file.name}: sentence {survey.sentences:,} has {longest:,} words, and the parser takes up to "
                f"{MAX_PARSED_WORDS:,}. Cut it into several."
            )
    if not survey.words:
        raise ParcError(f"{source.file.name} has no words to tag. Check the file.")
    return survey


def _fitted(kind: str, options: TagOptions, engine: Engine) -> FittedMethod:
    pool_file = TableFile(Path(), encoding=options.pool_encoding, options={"encoding": "--pool-encoding"})
    given = GivenSentences(
        kind,
        pool=_sentences_in(options.pool, pool_file, kind) if options.pool else None,
        labels=[label.strip() for label in (options.labels or "").split(",") if label.strip()],
        checked=_checked(options, kind),
        bitext=read_bitexts(options.bitext or []),
        dictionary=merged(
            [read_dictionaries(options.dictionary or []), dictionary_for(options.language, options.mirror)]
        ),
        language=options.language,
        mirror=options.mirror,
    )
    return fit_tagger(find_method(options.method or "auto", kind), given, options.settings, engine, as_option)


def _loaded(folder: Path, options: TagOptions, engine: Engine) -> FittedMethod:
    fitted, _ = load_classifier(folder, engine, for_words=True)
    if options.task not in (None, fitted.task.kind):
        raise ParcError(f"{folder} was saved for the task {fitted.task.kind}. Drop --task, or fit again.")
    if options.language:
        language = languages.require(options.language)
        if language.code != fitted.language:
            raise ParcError(f"{folder} was not saved for {language.name}. Fit again with --language.")
    return fitted


def _with_checked(fitted: FittedMethod, options: TagOptions) -> FittedMethod:
    if not options.checked:
        return fitted
    if options.save is None:
        log.info("The checked sentences serve this run only. To keep them, add --save %s.", options.load)
    return with_checked_sentences(fitted, _checked(options, fitted.task.kind))


def _checked(options: TagOptions, kind: str) -> pl.DataFrame:
    return _sentences_in(options.checked or [], TableFile(Path(), options.text_column, options={}), kind)


def _sentences_in(paths: list[str], like: TableFile, kind: str) -> pl.DataFrame:
    parts = [no_rows()]
    for path in paths:
        with readable(replace(like, path=Path(path))) as file:
            parts.append(require_labels(read_sentences(file, kind), kind, file.name))
    return pl.concat(parts).with_columns(id=pl.int_range(1, pl.len() + 1).cast(pl.String))


def _tagged(
    fitted: FittedMethod, source: WordFile, survey: Survey, evaluation: WordEvaluation
) -> Iterator[tuple[Document, list[Tagged]]]:
    with progress("sentences", survey.sentences) as bar:
        for document, tagged in tag_documents(fitted, source.documents()):
            evaluation.add(document, tagged)
            bar.update(len(tagged))
            yield document, tagged


def _show(evaluation: WordEvaluation, console: Console) -> None:
    task = evaluation.task
    found = evaluation.metrics()
    score = f"{found[task.measure]:.1%} (95% interval {found['ci_low']:.1%} to {found['ci_high']:.1%})"
    uas = f" and UAS {found['uas']:.1%}" if "uas" in found else ""
    console.print(f"{task.measure_name[0].upper()}{task.measure_name[1:]} {score}{uas} on {found['n']:,} sentences.")
    labels = evaluation.by_label().sort(-pl.col("true"), "label")
    console.print(table_by_label(labels))
