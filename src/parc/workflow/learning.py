"""The jobs that learn from a pool once, and those that then predict every language."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from parc.errors import ParcError
from parc.methods.table import JOINED, METHODS, THROUGH_PATTERN, TRAINING, Cell
from parc.storage.files import digest_files
from parc.storage.places import STATISTICS
from parc.text import require_fitting
from parc.workflow.checks import Checks
from parc.workflow.grid import encoder_of
from parc.workflow.jobs import Job, distinct, identity
from parc.workflow.sets import Shard, TaskSets


class Learning:
    def __init__(self, sets_of: Callable[[str], TaskSets], checks: Checks, samples: Mapping[Cell, int | None]) -> None:
        self.sets_of, self.checks = sets_of, checks
        self._fits: dict[Cell, Job] = {}
        self._tests: dict[Cell, list[Job]] = defaultdict(list)  # whose rows a lesson must not hold
        for cell, sample in samples.items():
            if METHODS[cell.method].stage == "fit" or cell.weights == "finetuned":
                test = sets_of(cell.task).get("test", cell.language, sample)
                self._tests[_lesson(cell)] += [test.job] * test.labelled

    def fit(self, cell: Cell) -> Job:
        """The job that learns what this cell predicts with."""
        if (lesson := _lesson(cell)) not in self._fits:
            self._fits[lesson] = self._fit(lesson)
        return self._fits[lesson]

    def label(self, cells: Mapping[Cell, Shard], gates: list[Job]) -> Job:
        runs: dict[Cell, dict[str, Any]] = {}
        # auto goes first, because its pass through LaBSE also gives probe its embeddings.
        for cell in sorted(cells, key=lambda cell: (cell.method, str(cell))):
            if (series := cell._replace(language="")) not in runs:
                fit = self.fit(cell)
                runs[series] = {"cell": series._asdict(), "learnt": fit, "lesson": self._settings(_lesson(cell))}
                runs[series]["tests"] = {}
            runs[series]["tests"][cell.language] = cells[cell].settings
        settings = {"runs": list(runs.values()), "runtime": self.sets_of(cell.task).runtime, "gates": distinct(gates)}
        return Job.shared("label", [cell.task], settings)

    def _settings(self, lesson: Cell) -> dict[str, Any]:
        sets = self.sets_of(lesson.task)
        regime = {axis: getattr(lesson, axis) for axis in sorted(TRAINING) if getattr(lesson, axis) is not None}
        settings: dict[str, Any] = {"method": lesson.method, "model": lesson.model, "regime": regime, "pair": sets.pair}
        settings |= {"encoder": encoder_of(lesson) if lesson.retriever else None, "classes": sets.classes}
        settings["descriptions"] = sets.descriptions if lesson.method == "auto-unlabeled" else {}
        return settings | ({"pool": sets.get("pool", lesson.source).job} if lesson.source else {})

    def _fit(self, lesson: Cell) -> Job:
        sets, others = self.sets_of(lesson.task), lesson.silver.split(",") if lesson.silver else []
        tests = sorted(distinct(self._tests[lesson]), key=lambda job: job.output)
        settings: dict[str, Any] = {"lesson": self._settings(lesson), "tests": tests, "runtime": sets.runtime}
        named = settings["lesson"]["encoder"] or lesson.model
        versions = {"models": list(map(identity, [named] if named else JOINED)), "files": digest_files([STATISTICS])}
        pools = list(filter(None, [lesson.source]))
        for source in pools:
            require_fitting(sets.get("pool", source).rows, "fine-tuning" if lesson.pattern else lesson.method)
        if lesson.method == "finetune-switched":
            files = settings["dictionaries"] = [sets.dictionary(language) for language in others]
            versions["files"] = digest_files(Path(file["path"]) for file in files)
        elif others:
            settings["silver"], pools = [_silver(sets, lesson, language) for language in others], pools + others
        if lesson.pattern:
            settings["prompt"] = sets.prompt(lesson)
        settings["gates"] = [gate for language in pools for gate in self.checks.gates(sets, "pool", language)]
        # Where another job leaves part of this one's work in the cache, that one runs first.
        earlier = {
            "finetune-self-trained": lesson._replace(method="finetune", silver=None),
            "probe": lesson._replace(method="auto", retriever=None) if lesson.retriever in JOINED else None,
        }.get(lesson.method)
        if earlier in self._tests:
            settings["after"] = self.fit(earlier)
        return Job.shared("fit", [lesson.task, lesson.method, named or "joined"], settings, **versions)


def _silver(sets: TaskSets, lesson: Cell, language: str) -> dict[str, Any]:
    assert lesson.source
    rows = sets.get("pool", language)
    parallel = sets.share_ids("pool", language, lesson.source)
    if lesson.method == "finetune-projected" and not parallel:  # then an id says nothing of a label
        if not rows.labelled:
            raise ParcError(
                f"the {language} pool of {sets.name!r} has no labels. If its rows translate the source pool's, with "
                "the same ids, add `parallel: true` to the task."
            )
        sets.require_labels(language)
    return {"path": rows.job, "parallel": parallel}


def _lesson(cell: Cell) -> Cell:
    """The cell without the axes that make no difference to what is learnt."""
    if cell.weights != "finetuned":
        return cell._replace(language="")
    kept = {axis: getattr(cell, axis) for axis in ("model", "pattern", "layout", "source", *TRAINING)}
    return Cell(cell.task, "", THROUGH_PATTERN, **kept)
