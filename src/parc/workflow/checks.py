"""The jobs that check an experiment's translated sets."""

from parc.config.schema import Config
from parc.datasets import languages
from parc.workflow.jobs import Job
from parc.workflow.sets import ENGLISH, TaskSets


class Checks:
    def __init__(self, config: Config) -> None:
        self.limits = config.thresholds.model_dump(exclude_none=True)
        self.jobs: dict[tuple[str, str, str], Job] = {}

    def add(self, sets: TaskSets, split: str, names: list[str]) -> None:
        for language in names:
            if languages.canonical_code(language) != ENGLISH:
                self.jobs[sets.name, split, language] = sets.validation(split, language, None)

    def gates(self, sets: TaskSets, split: str, language: str, sample: int | None = None) -> list[Job]:
        """What a translated set has to pass. One that we translate is checked even if nobody asked."""
        key, rows = (sets.name, split, languages.base(language)), sets.get(split, language, sample)
        if key not in self.jobs and (rows.by_us or self.limits and rows.translated):
            self.jobs[key] = sets.validation(split, key[2], sample)
        if key not in self.jobs or not self.limits:
            return []
        return [
            Job.shared("gate", [sets.name, f"{split}-{language}"], {"check": self.jobs[key], "limits": self.limits})
        ]
