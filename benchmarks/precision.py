"""Whether the default precision gives fp32's answers, from text to prediction, on real rows of each task."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import polars as pl
import yaml

from benchmarks.inputs import TEN, rows, scratch
from parc.datasets.rows import as_pool
from parc.estimators.fitted import FittedMethod
from parc.methods.data import TrainingData
from parc.methods.registry import method_named
from parc.models.engine import Engine
from parc.storage.places import RESOURCES, user_cache
from parc.tasks.classification import Classification

ROWS, POOL = 400, 600
PATTERNS = {"amazon": "p2", "ag_news": "p0", "xnli": "p1"}


def predictions(engine: Engine, task: str, name: str) -> pl.DataFrame:
    shipped = yaml.safe_load((RESOURCES / "tasks.yaml").read_bytes())[task]
    method = method_named(name)
    settings = {"pattern": shipped["patterns"][PATTERNS[task]], "verbalizer": shipped["labels"], "k": 1}
    classification = Classification(sorted(shipped["labels"]), pair=task == "xnli")
    data = TrainingData(as_pool(rows(task, "pool", ["en"], POOL)))
    fitted = FittedMethod.fit(method, classification, data, method.Params.checked(settings), engine)
    queries = rows(task, "test", TEN, ROWS)
    return fitted.predict(queries).hstack([queries["label"]])


def compare(title: str, engines: Mapping[str, Callable[[str], Engine]], methods: Sequence[str]) -> None:
    """`engines` give the engine for a task. fp32's answers are kept in the user's cache, as they take longest."""
    exact = Engine(user_cache(), "fp32")
    print(f"\n{title}: {ROWS} rows a task\n  {'':54}{'equal':>8}{'accuracy':>10}{'largest Δp':>12}")
    for name, engine_for in engines.items():
        found = []
        for task in PATTERNS:
            engine = engine_for(task)
            for method in methods:
                ours, theirs = (predictions(one, task, method) for one in (engine, exact))
                right = [(one["prediction"] == one["label"]).to_numpy().mean() for one in (ours, theirs)]
                moved = np.abs((ours.select("^p_.*$") - theirs.select("^p_.*$")).to_numpy()).max()
                equal = (ours["prediction"] == theirs["prediction"]).to_numpy().mean()
                found.append((equal, right[0] - right[1], moved))
                _line(f"{name}, {task}, {method}", *found[-1])
        _line(f"{name}, all", np.mean(found, 0)[0], np.mean(found, 0)[1], np.max(found, 0)[2])


def _line(name: str, equal: float, accuracy: float, moved: float) -> None:
    print(f"  {name:54}{equal:8.2%}{100 * accuracy:+10.2f}{moved:12.3f}")


def run() -> None:
    with scratch() as folder:
        engine = Engine(folder)
        methods = ["direct", "parc-labeled", "parc-unlabeled", "auto"]
        compare("Against fp32", {engine.hardware.precision: lambda _: engine}, methods)
