"""What the analyses of encoders read."""

from typing import Any

from parc.config.schema import Grid
from parc.datasets.languages import canonical_code
from parc.workflow.grid import languages_of, sources_of
from parc.workflow.sets import ENGLISH, TaskSets


def study_of(grid: Grid, sets: TaskSets, sample: int | None) -> dict[str, Any]:
    """Overlap is with the pool. CKA and retrieval are against English, for the sets that translate it id by id."""
    source, languages = next(iter(sources_of(grid, sets)), None), {}
    for language in languages_of(grid, sets):
        found = languages[language] = {"test": sets.get("test", language, sample).job}
        for split in ("test", "pool") if canonical_code(language) != ENGLISH else ():
            if sets.key(split, ENGLISH) and (split == "test" or sets.key(split, language)):
                own, english = sets.get(split, language, None), sets.get(split, ENGLISH)
                if sets.share_ids(split, language, ENGLISH):
                    found |= {split: found.get(split, own.job), f"source_{split}": english.job}
    pool = sets.get("pool", source).job if source and sets.has_pool(source) else None
    return {"task": sets.name, "source": source, "pool": pool, "languages": languages}
