"""What a stage is given beside its settings."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from parc.errors import ParcError
from parc.workflow.settings.base import Runtime
lazy from parc.models.engine import Engine  # it must not load before the job's threads are limited


@dataclass(frozen=True)
class Job:
    outputs: list[Path]  # in the rule's order
    runtime: Runtime = field(default_factory=Runtime)

    @property
    def output(self) -> Path:
        return self.outputs[0]

    @cached_property
    def engine(self) -> Engine:
        runtime = self.runtime
        cache = Path(runtime.cache) if runtime.cache else None
        engine = Engine(cache, runtime.precision, device=runtime.device, prefixes=runtime.prefixes)
        for name, folder in runtime.trained.items():
            engine.add_trained(name, folder.path, folder.base)
        return engine

    def require_only(self, planned: list[str]) -> None:
        """Any other model has run without the config's settings, and its version is in no stamp."""
        for model in self.engine.models_used:
            if model not in planned:
                raise ParcError(f"A method ran {model} by itself. Add that to `encoders` in the method's `needs`.")

    def model_work(self) -> dict[str, Any]:
        """For the job's record."""
        return {
            "counts": self.engine.counts,
            "model_seconds": round(self.engine.model_seconds, 3),
            "device": self.engine.hardware.name,
            "precision": self.engine.hardware.precision,
        }
