"""The architectures that run on the packed path, and what their checkpoints call each weight."""

from dataclasses import dataclass

from safetensors import SafetensorError, safe_open

from parc.errors import ParcError
from parc.models.hub import Model


@dataclass(frozen=True)
class Family:
    block: str
    parts: tuple[str, ...]  # query, key, value, mix, its norm, up, down, its norm
    head: tuple[str, str, str, str]  # dense, norm, decoder, bias
    heads_key: str = "num_attention_heads"
    layers_key: str = "num_hidden_layers"


BERT_PARTS = (
    *(f"attention.self.{name}" for name in ("query", "key", "value")),
    *("attention.output.dense", "attention.output.LayerNorm", "intermediate.dense", "output.dense", "output.LayerNorm"),
)
BERT_HEAD = "cls.predictions."
BERT = Family(
    "encoder.layer",
    BERT_PARTS,
    (BERT_HEAD + "transform.dense", BERT_HEAD + "transform.LayerNorm", BERT_HEAD + "decoder", BERT_HEAD + "bias"),
)
ROBERTA = Family(
    "encoder.layer", BERT_PARTS, ("lm_head.dense", "lm_head.layer_norm", "lm_head.decoder", "lm_head.bias")
)
DISTILBERT = Family(
    "transformer.layer",
    (*(f"attention.{name}_lin" for name in ["q", "k", "v", "out"]), "sa_layer_norm", "ffn.lin1", "ffn.lin2")
    + ("output_layer_norm",),
    ("vocab_transform", "vocab_layer_norm", "vocab_projector", "vocab_projector.bias"),
    heads_key="n_heads",
    layers_key="n_layers",
)
FAMILIES = {"bert": BERT, "roberta": ROBERTA, "xlm-roberta": ROBERTA, "camembert": ROBERTA, "distilbert": DISTILBERT}
ALTERATIONS = ("is_causal", "pruned_heads", "quantization_config")  # of a known architecture, by its config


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
    names, family = weight_names(model), family_of(model)
    if family and f"{family.head[0]}.weight" not in names:
        raise no_head(model)
