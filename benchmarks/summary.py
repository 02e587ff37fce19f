"""How often `parc summary`'s intervals and thresholds hold, on invented and real predictions; and its speed."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import chain
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.inputs import MIRROR, PARC, descriptions_of, scratch
from benchmarks.review import cpu_seconds, write_labelled_files
from benchmarks.summary_simulation import ROWS, File, draws, invented_files, outcomes, scores
from benchmarks.timing import timed_command
from parc.datasets.catalog import catalog
from parc.datasets.public import read_public
from parc.datasets.rows import sample, usable
from parc.methods import core
from parc.methods.base import Queries
from parc.methods.data import TrainingData
from parc.methods.registry import method_named
from parc.models.engine import Engine
from parc.storage.places import user_cache
from parc.tasks.kinds import task_of

SIZES = (30, 50, 100, 300)
TRIALS = 1000  # for a line of a table
REFITS = 30  # for a language and a size
MOST_ROWS = 500  # of a test set
HEADINGS = {
    "accuracy": "accuracy",
    "holds": "holds",
    "rare_holds": "if rare",
    "wilson_holds": "Wilson's",
    "width": "width",
    "accuracy_holds": "acc. holds",
    "has_threshold": "threshold",
    "falls_short": "too low",
}


class Corpus:
    """A data set's test rows, as `auto` labels them from its English pool."""

    def __init__(self, name: str, english: str, kind: str = "classification") -> None:
        self.name = name
        self.pool = self._read("pool", english)
        self.tests = {code: self._read("test", code) for split, code in catalog(name) if split == "test"}
        self.task = task_of(kind, sorted(descriptions_of(name)), pair=False)
        self.method = method_named("auto")
        self.engine = Engine(user_cache())
        self.state = core.fit(self.method, self.task, TrainingData(self.pool), self.method.Params(), self.engine)

    def file(self, language: str, checked: np.ndarray | None = None) -> File:
        """The rows `checked` are learnt from, and have their held-out guesses."""
        rows = self.tests[language]
        params = self.method.Params()
        state = self.state
        if checked is not None:
            state = core.fit(
                self.method, self.task, TrainingData(self.pool, checked=rows[checked]), params, self.engine
            )
        (table,) = core.predict(self.method, self.task, state, Queries(rows), [params], self.engine)
        truth = self.task.indicators(rows)
        guess = self.task.indicators(table.select(label="guess"))
        confidence = table["guess_confidence"].cast(pl.Float64).to_numpy()
        return File.of(truth, guess, confidence, multi_label=self.task.kind == "multi-label")

    def _read(self, split: str, language: str) -> pl.DataFrame:
        rows = usable(read_public(catalog(self.name)[split, language], Path(MIRROR) if MIRROR else None))
        return rows if split == "pool" else sample(rows, MOST_ROWS, language).unique("text", maintain_order=True)


def show(title: str, lines: Iterator[tuple[str, int, pl.DataFrame]]) -> None:
    print(f"\n{title}\n  {'':44}{'checked':>8}{''.join(f'{heading:>11}' for heading in HEADINGS.values())}")
    for name, checked, table in lines:
        cells = ("" if value is None else f"{value:.1f}" for value in scores(table).values())
        print(f"  {name:44}{checked:8}{''.join(f'{cell:>11}' for cell in cells)}", flush=True)


def sampled(kinds: Mapping[str, Sequence[File]]) -> Iterator[tuple[str, int, pl.DataFrame]]:
    for name, files in kinds.items():
        for size in SIZES:
            if all(size < len(file.text) for file in files):
                trials = (draws(file, size, TRIALS // len(files), seed) for seed, file in enumerate(files))
                yield name, size, outcomes(chain.from_iterable(trials))


def enlarged(file: File, rows: int = ROWS, rare: int | None = None) -> File:
    """Rows drawn from the file's, in which the label `rare` is a tenth as common."""
    weights = np.ones(len(file.text)) if rare is None else 1 - 0.9 * file.truth[:, rare]
    return file.at(np.random.default_rng(0).choice(len(weights), rows, p=weights / weights.sum()))


def real_files(sib: Corpus, natives: Sequence[Corpus]) -> dict[str, list[File]]:
    files = sorted(map(sib.file, sib.tests), key=lambda file: file.is_right.mean())
    bands = {"under 40%": (0, 0.4), "40 to 70%": (0.4, 0.7), "over 70%": (0.7, 1.1)}
    kinds = {}
    for name, (low, high) in bands.items():
        band = [file for file in files if low <= file.is_right.mean() < high]
        kinds[f"SIB-200, {len(band)} languages {name} right"] = list(map(enlarged, band))
    kinds["SIB-200, a topic made rare"] = [enlarged(file, rare=at % 7) for at, file in enumerate(files)]
    kinds["SIB-200, files of 204 rows"] = files
    quarter = len(files) // 4
    mixes = ([enlarged(file, ROWS // 4) for file in files[at::quarter][:4]] for at in range(quarter))
    kinds["SIB-200, by 4 languages"] = list(map(File.joined, mixes))
    return kinds | {corpus.name: [enlarged(corpus.file(code)) for code in corpus.tests] for corpus in natives}


def learnt_from(corpora: Sequence[Corpus]) -> Iterator[tuple[str, int, pl.DataFrame]]:
    def trials(corpus: Corpus, size: int) -> Iterator[tuple[File, np.ndarray]]:
        random = np.random.default_rng(size)
        for language, rows in corpus.tests.items():
            for _ in range(REFITS):
                drawn = random.choice(len(rows), size, replace=False)
                yield corpus.file(language, drawn), drawn

    for corpus in corpora:
        for size in (50, 100):
            yield corpus.name, size, outcomes(trials(corpus, size))


def speed() -> None:
    print("\nparc summary, with 300 checked rows and --by")
    print(f"  {'rows':>10}{'format':>9}{'seconds':>9}{'CPU s':>9}{'peak MB':>9}")
    with scratch() as folder:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:  # a command's peak starts at this one's size
            process.submit(write_labelled_files, folder).result()
        for path in sorted(folder.iterdir(), key=lambda path: (path.suffix, int(path.stem))):
            first = pl.scan_parquet(path.with_suffix(".parquet")).head(300).select("text", label="prediction")
            first.collect().write_csv(folder / "answers.csv")
            options = ["--checked", "answers.csv", "--random", "--by", "nearest_label", "-o", "summary.html"]
            before = cpu_seconds()
            timing = timed_command([*PARC, "summary", path, *options], folder)
            figures = f"{timing.seconds:9.1f}{cpu_seconds() - before:9.1f}{timing.megabytes:9.0f}"
            print(f"  {path.stem:>10}{path.suffix:>9}{figures}", flush=True)


def run() -> None:
    speed()
    show("Invented classifiers", sampled({name: [file] for name, file in invented_files().items()}))
    natives = [Corpus("afrisenti", "en"), Corpus("masakhanews", "en"), Corpus("brighter", "en", "multi-label")]
    show("auto, from English", sampled(real_files(Corpus("sib200", "eng_Latn"), natives)))
    show("auto, having learnt from the sample", learnt_from(natives))
