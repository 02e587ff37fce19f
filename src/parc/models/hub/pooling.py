"""How a sentence-transformers model turns token states into one vector, read from its files."""

from dataclasses import dataclass
from pathlib import Path

from parc.models.hub.known_settings import unknown_settings
from parc.models.hub.model import Model

POOLINGS = {"mean": "mean", "pooling_mode_mean_tokens": "mean", "cls": "first", "pooling_mode_cls_token": "first"}


@dataclass(frozen=True)
class PoolingConfig:
    mode: str = "mean"
    dense: Path | None = None
    activation: str = "Identity"
    limit: int | None = None
    unknown: tuple[str, ...] = ()  # settings that it does not follow, so that the library has to embed


def read_pooling(model: Model) -> PoolingConfig | None:
    """None if the model has modules, or a pooling, that only sentence-transformers knows."""
    modules = model.settings("modules.json")
    if not modules:
        return PoolingConfig(unknown=tuple(unknown_settings(model, [])))
    kinds = [module["type"].rpartition(".")[2] for module in modules]
    if kinds[-1] == "Normalize":
        kinds.pop()
    options = model.settings("sentence_bert_config.json")
    unusual = (
        kinds not in (["Transformer", "Pooling"], ["Transformer", "Pooling", "Dense"])
        or modules[0]["path"]
        or options.get("do_lower_case")
        or model.settings("config_sentence_transformers.json").get("default_prompt_name")
    )
    if unusual:
        return None
    pooling = model.settings(f"{modules[1]['path']}/config.json")
    if "pooling_mode" in pooling:
        modes = [str(pooling["pooling_mode"])]
    else:
        modes = [name for name, used in pooling.items() if name.startswith("pooling_mode_") and used]
    if len(modes) != 1 or modes[0] not in POOLINGS:
        return None
    weights = None
    activation = "Identity"
    if "Dense" in kinds:
        dense = modules[2]["path"]
        weights = model.folder / dense / "model.safetensors"
        activation = model.settings(f"./{dense}/config.json").get("activation_function", "").rpartition(".")[2]
        if activation not in ("Tanh", "Identity") or not weights.exists():
            return None
    unknown = tuple(unknown_settings(model, modules))
    return PoolingConfig(POOLINGS[modes[0]], weights, activation, options.get("max_seq_length"), unknown)


def needs_library(config: PoolingConfig | None) -> bool:
    return config is None or bool(config.unknown)
