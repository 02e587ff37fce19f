"""The simulation behind docs/summary.md, of which the tests run a little."""

import sys
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))

from benchmarks import summary_simulation as simulation  # noqa: E402

__all__ = ["simulation"]
