"""The settings under which the fast path gives what sentence-transformers gives. It takes no others."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from parc.models.hub.families import FAMILIES
from parc.models.hub.model import Model

# Each setting's known values; None for any, as the fast path either follows it or is not affected by it.
Known = Mapping[str, Sequence[Any] | None]


def _any_value(names: str) -> dict[str, None]:
    return dict.fromkeys(names.split())


MODULE: Known = {
    **_any_value("idx name path"),
    "kwargs": [[]],
    "type": [
        "sentence_transformers.models.Transformer",
        "sentence_transformers.models.Pooling",
        "sentence_transformers.models.Dense",
        "sentence_transformers.models.Normalize",
        "sentence_transformers.base.modules.transformer.Transformer",
        "sentence_transformers.sentence_transformer.modules.pooling.Pooling",
        "sentence_transformers.base.modules.dense.Dense",
        "sentence_transformers.base.modules.normalize.Normalize",
        "sentence_transformers.sentence_transformer.modules.normalize.Normalize",
    ],
}
PIPELINE: Known = {
    **_any_value("__version__ prompts similarity_fn_name"),
    "default_prompt_name": [None],
    "model_type": ["SentenceTransformer"],
    "truncate_dim": [None],
}
TRANSFORMER: Known = {
    **_any_value("max_seq_length unpad_inputs"),
    **dict.fromkeys(["model_args", "tokenizer_args", "config_args", "processing_kwargs"], [{}, None]),
    **dict.fromkeys(["model_kwargs", "processor_kwargs", "config_kwargs"], [{}, None]),
    "do_lower_case": [False, None],
    "modality_config": [{"text": {"method": "forward", "method_output_name": "last_hidden_state"}}],
    "module_output_name": ["token_embeddings"],
    "transformer_task": ["feature-extraction"],
}
POOLING: Known = _any_value(
    """embedding_dimension word_embedding_dimension include_prompt pooling_mode pooling_mode_cls_token
    pooling_mode_mean_tokens pooling_mode_max_tokens pooling_mode_mean_sqrt_len_tokens
    pooling_mode_weightedmean_tokens pooling_mode_lasttoken"""
)
NORMALIZE: Known = {
    "module_input_name": ["sentence_embedding"],
    "module_output_name": ["sentence_embedding", None],
}
DENSE: Known = {
    **NORMALIZE,
    **_any_value("in_features out_features bias"),
    "activation_function": [
        "torch.nn.Tanh",
        "torch.nn.Identity",
        "torch.nn.modules.activation.Tanh",
        "torch.nn.modules.linear.Identity",
    ],
    "use_residual": [False],
}
MODULE_SETTINGS = {"Pooling": POOLING, "Dense": DENSE, "Normalize": NORMALIZE}

NETWORK: Known = {
    # Its shape.
    **_any_value("model_type vocab_size type_vocab_size max_position_embeddings pad_token_id"),
    # What `family_of` looks at, and leaves to transformers if need be.
    **_any_value("position_embedding_type is_decoder"),
    # Training, and heads.
    **_any_value(
        """attention_dropout attention_probs_dropout_prob classifier_dropout dropout hidden_dropout_prob qa_dropout
        seq_classif_dropout initializer_range gradient_checkpointing tie_weights_ tie_word_embeddings finetuning_task
        id2label label2id num_labels _num_labels problem_type pooler_fc_size pooler_num_attention_heads
        pooler_num_fc_layers pooler_size_per_head pooler_type"""
    ),
    # Bookkeeping.
    **_any_value(
        """_name_or_path _attn_implementation_autoset architectures transformers_version dtype torch_dtype
        bos_token_id eos_token_id eos_token_ids directionality tokenizer_class use_cache return_dict output_past
        output_attentions output_hidden_states chunk_size_feed_forward"""
    ),
    "add_cross_attention": [False],
    "is_causal": [False],
    "is_encoder_decoder": [False],
    "pruned_heads": [{}],
}
BERT: Known = {
    **NETWORK,
    **_any_value("hidden_size num_hidden_layers num_attention_heads intermediate_size hidden_act layer_norm_eps"),
}
DISTILBERT: Known = {
    **NETWORK,
    **_any_value("dim n_layers n_heads hidden_dim activation sinusoidal_pos_embds"),
}

# transformers lets these keys of tokenizer_config.json overrule those of the normaliser in tokenizer.json.
NORMALISER = {
    "do_lower_case": "lowercase",
    "strip_accents": "strip_accents",
    "tokenize_chinese_chars": "handle_chinese_chars",
}
BEFORE_VOCABULARY = 1 << 16  # bytes at the start of tokenizer.json


def unknown_settings(model: Model, modules: Sequence[Mapping[str, Any]]) -> list[str]:
    """Each as its file and its key. The first of the `modules`, if there are any, is the transformer."""
    unknown = _of_network(model, bool(modules)) + _of_tokenizer(model)
    if not modules:
        return unknown
    unknown += _of_file(model, "config_sentence_transformers.json", PIPELINE)
    if model.settings("sentence_bert_config.json"):
        unknown += _of_file(model, "sentence_bert_config.json", TRANSFORMER)
    else:  # the library then looks under the names that its first versions used
        unknown += sorted(path.name for path in model.folder.glob("sentence_*_config.json"))
    for module in modules:
        unknown += _not_in(MODULE, module, "modules.json")
    for module in modules[1:]:
        known = MODULE_SETTINGS[module["type"].rpartition(".")[2]]
        unknown += _of_file(model, f"./{module['path']}/config.json", known)
    return unknown


def _of_network(model: Model, has_modules: bool) -> list[str]:
    config = model.settings()
    unknown = []
    if config.get("model_type") == "distilbert":
        unknown += _of_file(model, "config.json", DISTILBERT)
    elif config.get("model_type") in FAMILIES:
        unknown += _of_file(model, "config.json", BERT)
    elif config.get("is_encoder_decoder") or "max_position_embeddings" not in config:
        unknown.append("config.json: model_type")
    architectures = config.get("architectures") or [""]
    if architectures[0].endswith("ForCausalLM") and not has_modules:  # the library pools its last token
        unknown.append("config.json: architectures")
    if (model.folder / "adapter_config.json").exists():
        unknown.append("adapter_config.json")
    return unknown


def _of_tokenizer(model: Model) -> list[str]:
    settings = model.settings("tokenizer_config.json")
    keys = [key for key in ("padding_side", "truncation_side") if settings.get(key) == "left"]
    normaliser = _normaliser(model)
    if normaliser.get("type") == "BertNormalizer":
        keys += [key for key, name in NORMALISER.items() if key in settings and settings[key] != normaliser.get(name)]
    return [f"tokenizer_config.json: {key}" for key in keys]


def _normaliser(model: Model) -> dict[str, Any]:
    """Read alone, as parsing the vocabulary after it would take longer than a cached job."""
    try:
        with (model.folder / "tokenizer.json").open("rb") as file:
            start = file.read(BEFORE_VOCABULARY).decode(errors="replace")
        return json.JSONDecoder().raw_decode(start.partition('"normalizer":')[2].lstrip())[0] or {}
    except OSError, ValueError:
        return {}


def _of_file(model: Model, name: str, known: Known) -> list[str]:
    return _not_in(known, model.settings(name), name)


def _not_in(known: Known, settings: Mapping[str, Any], file: str) -> list[str]:
    unknown = []
    for key, value in settings.items():
        values = known.get(key, [])
        if values is not None and value not in values:
            unknown.append(f"{file}: {key}")
    return unknown
