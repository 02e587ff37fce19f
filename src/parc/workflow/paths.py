"""Where jobs' outputs are. Each function fills in the `output:` of one rule; results/README.md describes them."""

import re
from collections.abc import Mapping
from pathlib import Path, PurePosixPath

from parc.errors import ParcError

RESULTS = "results"
CACHE = f"{RESULTS}/cache"
STAMPS = f"{RESULTS}/stamps"
MODELS = f"{RESULTS}/models"
TRAINED = f"{RESULTS}/trained"
EXPERIMENTS = f"{RESULTS}/experiments"
ALL_LANGUAGES = "all-languages"
VARIANT = r"(?:~[\w.+-]+)*"  # such as ~layout-authors~shard-2, or nothing


def slug(value: object) -> str:
    """Any value as part of a file's name."""
    return re.sub(r"[^\w.+-]+", "_", str(value)).lstrip(".+-")[:64] or "_"


def variant(axes: Mapping[str, object]) -> str:
    """An axis that is None is left out."""
    return "".join(f"~{axis}-{slug(value)}" for axis, value in axes.items() if value is not None)


def parse_variant(text: str, *known: str) -> dict[str, str]:
    axes = {axis: value for axis, _, value in (part.partition("-") for part in text.split("~")[1:])}
    if not axes.keys() <= set(known):
        raise ParcError(f"this path cannot have the suffix {text}. See results/README.md.")
    return axes


def split_shard(text: str) -> tuple[str, int | None]:
    """A variant without its shard, and the shard's number."""
    if match := re.fullmatch(r"(.*)~shard-(\d+)", text):
        return match[1], int(match[2])
    return text, None


def rows(task: str, name: str) -> str:
    """A set's `name` is its split, its language and its variant, as in test-sw~sample-200."""
    return f"{RESULTS}/rows/{task}/{name}.parquet"


def translated(task: str, name: str) -> str:
    return f"{RESULTS}/translated/{task}/{name}.parquet"


def validated(task: str, name: str) -> str:
    return f"{RESULTS}/validated/{task}/{name}.json"


def passed(task: str, name: str) -> str:
    return f"{RESULTS}/passed/{task}/{name}.json"


def embeddings(task: str, name: str, retriever: str, shard: int) -> str:
    return f"{RESULTS}/embeddings/{task}/{name}/{retriever}/{shard}.parquet"


def alignment(task: str, language: str, source: str, retriever: str) -> str:
    return f"{RESULTS}/alignments/{task}/{language}/{source}/{retriever}.safetensors"


def table(folder: str, experiment: str, name: str) -> str:
    """Under neighbours/, counts/, scores/ or predictions/."""
    return f"{RESULTS}/{folder}/{experiment}/{name}.parquet"


def fit(experiment: str, name: str) -> str:
    return f"{RESULTS}/fits/{experiment}/{name}.safetensors"


def fitted_pool(experiment: str, name: str) -> str:
    return f"{RESULTS}/fits/{experiment}/{name}.parquet"


def student(experiment: str, name: str) -> str:
    return f"{RESULTS}/students/{experiment}/{name}.safetensors"


def trained(model: str) -> str:
    """The folder of a model that the config defines."""
    return f"{TRAINED}/{model}"


def result(experiment: str, name: str) -> str:
    return f"{EXPERIMENTS}/{experiment}/{name}"


def record(output: str) -> Path:
    """What the job that made this output measured and warned of. Its stderr is beside it."""
    return Path(RESULTS, "logs", f"{output.removeprefix(f'{RESULTS}/')}.json")


def is_trained_model(model: str) -> bool:
    """Whether this folder is the output of a rule."""
    return any(PurePosixPath(model).is_relative_to(folder) for folder in (MODELS, TRAINED))


def has_checksum(output: str) -> bool:
    """What is under experiments/ is the user's to change, and a model's folder is known by its content."""
    return not (output.startswith(f"{EXPERIMENTS}/") or is_trained_model(output))
