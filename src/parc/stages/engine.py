"""The engine of a job that runs a model."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from parc.models.engine import Engine
from parc.stages.job import Work

log = logging.getLogger(__name__)


@contextmanager
def engine_of(work: Work) -> Iterator[Engine]:
    runtime = work["runtime"]
    engine = (work.engine or Engine)(
        Path(runtime["cache"]) if runtime["cache"] else None,
        runtime["precision"],
        device=runtime.get("device", "auto"),
        prefixes=runtime.get("prefixes"),
    )
    yield engine
    work.record.update(
        counts=engine.counts,
        model_seconds=round(engine.model_seconds, 3),
        device=engine.hardware.name,
        precision=engine.hardware.precision,
    )
    log.info("%s: %s", work.output, ", ".join(f"{count:,} {what}" for what, count in engine.counts.items()))
