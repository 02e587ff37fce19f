"""The architectures that run on the packed path, and what their checkpoints call each weight."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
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
class ClassifierNames:
    """Of the head that classifies a sequence from its first token."""

    dense: str
    activation: str
    output: str


@dataclass(frozen=True)
class Family:
    blocks: str  # what stands before a block's number
    block: BlockNames
    head: HeadNames
    classifier: ClassifierNames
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
    ClassifierNames("pooler.dense", "tanh", "classifier"),
)
ROBERTA = Family(
    "encoder.layer",
    BERT.block,
    HeadNames(dense="lm_head.dense", norm="lm_head.layer_norm", decoder="lm_head.decoder", bias="lm_head.bias"),
    ClassifierNames("classifier.dense", "tanh", "classifier.out_proj"),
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
    ClassifierNames("pre_classifier", "relu", "classifier"),
    heads_key="n_heads",
    layers_key="n_layers",
)
DEBERTA = replace(  # only to classify sequences
    BERT,
    block=replace(
        BERT.block, query="attention.self.query_proj", key="attention.self.key_proj", value="attention.self.value_proj"
    ),
    classifier=ClassifierNames("pooler.dense", "gelu", "classifier"),
)
DEBERTA_V3 = {
    "hidden_act": "gelu",
    "pooler_hidden_act": "gelu",
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "norm_rel_ebd": "layer_norm",
    "type_vocab_size": 0,
}
FAMILIES = {"bert": BERT, "roberta": ROBERTA, "xlm-roberta": ROBERTA, "camembert": ROBERTA, "distilbert": DISTILBERT}
WORD_EMBEDDINGS = "embeddings.word_embeddings.weight"
ALTERATIONS = ("is_causal", "pruned_heads", "quantization_config")  # of a known architecture, by its config
ARCHITECTURE_PREFIX = re.compile(r"^(bert|roberta|distilbert|deberta)\.")
POSITIONS_AFTER_PADDING = ("roberta", "xlm-roberta", "camembert", "mpnet")


def short_name(weight: str) -> str:
    """What PARC calls a weight of a model's file."""
    name = ARCHITECTURE_PREFIX.sub("", weight)
    return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")


def tied_weights(model: Model) -> dict[str, str]:
    """From each weight that a masked LM's file may hold as a copy, to the one that it copies."""
    head = trainable_family(model).head
    tied = {}
    if head.bias != f"{head.decoder}.bias":
        tied[head.bias] = f"{head.decoder}.bias"
    if model.settings().get("tie_word_embeddings", True):
        tied[f"{head.decoder}.weight"] = WORD_EMBEDDINGS
    return tied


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


def is_packed_deberta(model: Model) -> bool:
    """Whether it is set up as all published models of DeBERTa's third version are."""
    config = model.settings()
    terms = config.get("pos_att_type") or []
    return (
        config.get("model_type") == "deberta-v2"
        and all(config.get(key) == value for key, value in DEBERTA_V3.items())
        and all(term in terms for term in ("c2p", "p2c"))
        and config.get("position_buckets", 0) > 0
        and config.get("embedding_size", config["hidden_size"]) == config["hidden_size"]
        and not any(config.get(key) for key in ("conv_kernel_size", *ALTERATIONS))
        and (model.folder / "model.safetensors").exists()
    )


def alterations(model: Model) -> list[str]:
    config = model.settings()
    if config.get("model_type") not in FAMILIES:
        return []
    return [key for key in ALTERATIONS if config.get(key)]


def blocks_of(model: Model) -> int:
    """As BERT has, if its config does not say."""
    config = model.settings()
    return config.get(BERT.layers_key) or config.get(DISTILBERT.layers_key) or 12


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


def lacks_head(model: Model) -> bool:
    """Whether it is known, without loading it, to have no masked-LM head."""
    names = weight_names(model)
    family = family_of(model)
    return family is not None and f"{family.head.dense}.weight" not in names


def require_head(model: Model) -> None:
    if lacks_head(model):
        raise no_head(model)
