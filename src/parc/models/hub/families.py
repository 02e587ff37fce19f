"""The architectures that run on the packed path, and what their checkpoints call each weight."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from safetensors import SafetensorError, safe_open

from parc.errors import ParcError
from parc.models.hub.model import Model


@dataclass(frozen=True)
class BlockNames:
    query: str
    key: str
    value: str
    mix: str
    mix_norm: str
    up: str
    down: str
    down_norm: str


@dataclass(frozen=True)
class HeadNames:
    """Of the masked-LM head."""

    dense: str
    norm: str
    decoder: str
    bias: str


@dataclass(frozen=True)
class Family:
    blocks: str  # what stands before a block's number
    block: BlockNames
    head: HeadNames
    heads_key: str = "num_attention_heads"
    layers_key: str = "num_hidden_layers"


BERT = Family(
    "encoder.layer",
    BlockNames(
        query="attention.self.query",
        key="attention.self.key",
        value="attention.self.value",
        mix="attention.output.dense",
        mix_norm="attention.output.LayerNorm",
        up="intermediate.dense",
        down="output.dense",
        down_norm="output.LayerNorm",
    ),
    HeadNames(
        dense="cls.predictions.transform.dense",
        norm="cls.predictions.transform.LayerNorm",
        decoder="cls.predictions.decoder",
        bias="cls.predictions.bias",
    ),
)
ROBERTA = Family(
    "encoder.layer",
    BERT.block,
    HeadNames(dense="lm_head.dense", norm="lm_head.layer_norm", decoder="lm_head.decoder", bias="lm_head.bias"),
)
DISTILBERT = Family(
    "transformer.layer",
    BlockNames(
        query="attention.q_lin",
        key="attention.k_lin",
        value="attention.v_lin",
        mix="attention.out_lin",
        mix_norm="sa_layer_norm",
        up="ffn.lin1",
        down="ffn.lin2",
        down_norm="output_layer_norm",
    ),
    HeadNames(dense="vocab_transform", norm="vocab_layer_norm", decoder="vocab_projector", bias="vocab_projector.bias"),
    heads_key="n_heads",
    layers_key="n_layers",
)
FAMILIES = {"bert": BERT, "roberta": ROBERTA, "xlm-roberta": ROBERTA, "camembert": ROBERTA, "distilbert": DISTILBERT}
ALTERATIONS = ("is_causal", "pruned_heads", "quantization_config")  # of a known architecture, by its config
ARCHITECTURE_PREFIX = re.compile(r"^(bert|roberta|distilbert)\.")
POSITIONS_AFTER_PADDING = ("roberta", "xlm-roberta", "camembert", "mpnet")


def short_name(weight: str) -> str:
    """What PARC calls a weight of a model's file."""
    name = ARCHITECTURE_PREFIX.sub("", weight)
    return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")


def first_position(config: Mapping[str, Any]) -> int:
    """The row of the position embeddings that a text's first token takes."""
    if config.get("model_type") in POSITIONS_AFTER_PADDING:
        return config.get("pad_token_id", 1) + 1
    return 0


def family_of(model: Model) -> Family | None:
    """None if the model has to run through transformers' own forward."""
    config = model.settings()
    ordinary = (
        config.get("hidden_act", config.get("activation", "gelu")) == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not any(config.get(key) for key in ("is_decoder", *ALTERATIONS))
        and (model.folder / "model.safetensors").exists()
    )
    return FAMILIES.get(config.get("model_type")) if ordinary else None


def alterations(model: Model) -> list[str]:
    config = model.settings()
    if config.get("model_type") not in FAMILIES:
        return []
    return [key for key in ALTERATIONS if config.get(key)]


def trainable_blocks(model: Model) -> int | None:
    """How many blocks it has; None if it cannot be fine-tuned."""
    family = family_of(model)
    if family is None:
        return None
    return model.settings()[family.layers_key]


def trainable_family(model: Model) -> Family:
    weight_names(model)
    if (family := family_of(model)) is None:
        raise ParcError(
            f"{model.location} cannot be fine-tuned. Use a BERT, RoBERTa, XLM-R or DistilBERT model in one "
            "model.safetensors, such as mbert, xlmr or labse."
        )
    return family


def weight_names(model: Model) -> set[str]:
    files = sorted(model.folder.rglob("*.safetensors"))
    if not files:
        raise ParcError(
            f"{model.location} has no safetensors weights, and PARC loads no pickles. "
            "If a pull request on the hub converts it, add @refs/pr/NUMBER to its name. "
            "Or convert it with transformers' save_pretrained, and give that folder."
        )
    names: set[str] = set()
    for file in files:
        try:
            with safe_open(file, "numpy") as weights:
                names.update(weights.keys())
        except SafetensorError as error:
            raise ParcError(f"{file.resolve()} is damaged ({error}). Delete it, and fetch or save it again.") from None
    return names


def no_head(model: Model) -> ParcError:
    return ParcError(f"{model.location} has no masked-LM head, so it cannot score prompts. Use mbert or xlmr, say.")


def require_head(model: Model) -> None:
    """Refuse a model that is known, without loading it, to have no masked-LM head."""
    names = weight_names(model)
    family = family_of(model)
    if family and f"{family.head.dense}.weight" not in names:
        raise no_head(model)
