"""`parc diagnose`: will this work in my language?"""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from parc.cli.data import read_dictionaries
from parc.cli.diagnose_languages import Finding, LanguageGroup, advice_on, findings
from parc.cli.diagnose_sample import drawn, drawn_by_group
from parc.cli.files import PoolFiles, readable
from parc.cli.language_column import LanguageColumn
from parc.cli.parsing import check_one_language_option
from parc.cli.settings import as_option
from parc.datasets import languages
from parc.datasets.reader import RowReader
from parc.estimators.data import public_dictionaries, warn_of_unused_mirror
from parc.formats.file import TableFile
from parc.methods.linear.confidence import MANY_UNREADABLE
from parc.methods.linear.space import JOINED, points, statistics_for
from parc.models.engine import UNKNOWN_WARNING, Engine
from parc.models.hub import resolve
from parc.retrieval.search import top_k
from parc.storage.places import user_cache

MODELS = ["mbert", "xlmr", "labse", "paraphrase"]
# What is read of a file. A hundred rows take some seconds on a small CPU.
ROWS = 100
POOL_ROWS = 300
GROUP_ROWS = 50  # of each language in a column
MOST_GROUPS = 50
TRUSTED = 0.5  # the mean trust from which the paraphrase encoder knows a language
CLOSE = 0.8  # of the pool's closeness to itself

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Closeness:
    rows: float  # the mean cosine of a row with its nearest pool row
    pool: float  # and of a pool row with its nearest other one


@dataclass(frozen=True)
class DiagnoseRequest:
    file: TableFile
    pools: PoolFiles
    models: list[str]
    language: str | None
    language_column: str | None
    dictionaries: list[str]
    mirror: Path | None
    device: str


def diagnose_file(request: DiagnoseRequest) -> None:
    groups = _groups(request)
    with request.pools.opened() as readers:
        pool = drawn(readers, POOL_ROWS)
    own = read_dictionaries(request.dictionaries)
    codes = [group.language.code for group in groups if group.language]
    warn_of_unused_mirror(request.mirror, codes, as_option)
    public = public_dictionaries(codes, request.mirror)
    engine = Engine(user_cache(), device=request.device)
    console = Console(highlight=False, markup=False, width=min(Console().width, 110))
    found = findings(groups, pool, own, public, engine)
    if request.language_column:
        _show_languages(console, found)
        return
    _show_models(console, request, found[0], pool, engine)
    console.print("", advice_on(found[0]), sep="\n", soft_wrap=True)


def _groups(request: DiagnoseRequest) -> list[LanguageGroup]:
    check_one_language_option(request.language, request.language_column)
    with readable(request.file) as copy:
        reader = RowReader.open(copy)
        if not request.language_column:
            language = request.language and languages.require(request.language).code
            return [LanguageGroup(language, drawn([reader], ROWS))]
        groups = drawn_by_group(reader, LanguageColumn.of(reader.table, request.language_column), GROUP_ROWS)
    if len(groups) > MOST_GROUPS:
        log.warning("Only the %d largest of the %d groups are looked at.", MOST_GROUPS, len(groups))
    return [LanguageGroup(value, texts) for value, texts in groups.items()][:MOST_GROUPS]


def _show_languages(console: Console, found: list[Finding]) -> None:
    table = _table("language", "rows read", "unreadable", "dictionary", "it covers")
    for finding in found:
        coverage = "" if finding.coverage is None else f"{finding.coverage:.0%}"
        figures = [str(len(finding.group.texts)), f"{finding.unreadable:.0%}", finding.dictionary, coverage]
        table.add_row(Text(finding.group.name), *figures)
    console.print(table)
    console.print("", *(f"{one.group.name}: {advice_on(one)}" for one in found), sep="\n", soft_wrap=True)


def _show_models(
    console: Console, request: DiagnoseRequest, finding: Finding, pool_texts: list[str], engine: Engine
) -> None:
    texts = finding.group.texts
    names = list(dict.fromkeys([*MODELS, *request.models]))
    for name in set(names) - set(JOINED):  # only their tokenizers are downloaded
        engine.once("model", name, lambda name=name: replace(resolve(name), weightless=True))  # type: ignore[misc]
    coverage = {name: engine.coverage(name, texts) for name in names}
    table = _table("tokenizer", "unknown tokens", "subwords a word")
    for name, found in coverage.items():
        table.add_row(Text(name), f"{found['unknown_rate']:.1%}", f"{found['subwords_per_word']:.1f}")
    console.print(f"{len(texts)} rows of {request.file.path}:\n", table, sep="\n")

    trust = float(points(engine, texts, None, statistics_for(None)).trust.mean())
    closeness = {name: _closeness(engine, name, texts, pool_texts) for name in JOINED if len(pool_texts) > 1}
    if closeness:
        table = _table("retriever", "your rows to the pool", "the pool to itself")
        for name, close in closeness.items():
            table.add_row(name, f"{close.rows:.2f}", f"{close.pool:.2f}")
        console.print(f"\nMean cosine with the nearest of {len(pool_texts)} pool rows:\n", table, sep="\n")
    unknown = {name: found["unknown_rate"] for name, found in coverage.items()}
    lines = advice(unknown, trust, closeness.get("labse"), is_readable=finding.unreadable < MANY_UNREADABLE)
    console.print("", *lines, sep="\n", soft_wrap=True)


def advice(unknown: dict[str, float], trust: float, closeness: Closeness | None, is_readable: bool = True) -> list[str]:
    unread = [name for name, rate in unknown.items() if rate >= UNKNOWN_WARNING]
    known = trust >= TRUSTED and "paraphrase" not in unread
    if set(JOINED) <= set(unread):
        verdict = "It is unlikely to work: neither encoder can read this script."
    elif closeness and closeness.rows < CLOSE * closeness.pool:
        verdict = "It is doubtful: the rows are far from the pool, in language or in subject. Label 50 and measure it."
    elif closeness is None and not is_readable:
        verdict = "It is doubtful, without help in this language. Label 50 rows, and classify will measure it."
    elif known and "labse" not in unread:
        verdict = "It should work: both encoders understand these rows alike."
    else:
        verdict = "It may work, on one encoder alone. Label 50 rows, and classify will measure it."
    only_paraphrase_reads = "labse" in unread and "paraphrase" not in unread
    retriever = "paraphrase" if known or only_paraphrase_reads else "labse"
    choice = f"Use the retriever {retriever}, or the default method, auto, which weighs the two for each row."
    if not is_readable:
        choice = "Use the default method, auto, with no --retriever: only that can tell which rows it cannot read."
    agreement = f"its agreement with labse is {trust:.2f}, on a scale of 0 to 1"
    opinion = f"paraphrase {'knows' if known else 'does not seem to know'} this language: {agreement}."
    return [
        verdict,
        choice,
        opinion,
        *(f"Avoid {name}: {unknown[name]:.0%} of its tokens are unknown." for name in unread),
    ]


def _closeness(engine: Engine, encoder: str, texts: list[str], pool_texts: list[str]) -> Closeness:
    rows = engine.embed(encoder, texts)
    pool = engine.embed(encoder, pool_texts)
    near = top_k(rows, [pool], 1).similarities
    own = top_k(pool, [pool], 2).similarities[:, 1]  # a pool row's nearest is itself
    return Closeness(float(np.mean(near)), float(np.mean(own)))


def _table(name: str, *figures: str) -> Table:
    table = Table(name, box=box.SIMPLE_HEAD, show_edge=False)
    for figure in figures:
        table.add_column(figure, justify="right")
    return table
