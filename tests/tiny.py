"""Tiny random models of the real architectures. Their weights depend on a seed alone."""

import json
import string
import zlib
from pathlib import Path

import numpy as np
import torch
import transformers
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

WORDS = [
    "the",
    "a",
    "it",
    "was",
    "all",
    "in",
    "is",
    "of",
    "great",
    "terrible",
    "Topic",
    "Category",
    "Sports",
    "Business",
    "Health",
    "World",
    "Money",
    "Network",
    "Yes",
    "No",
]
LETTERS = string.ascii_letters + string.digits + string.punctuation + "éëê"
LENGTH = 96
OUTPUTS = {0: "ENTAILMENT", 1: "neutral", 2: "contradiction"}
DEBERTA = {
    "relative_attention": True,
    "share_att_key": True,
    "position_biased_input": False,
    "norm_rel_ebd": "layer_norm",
    "pos_att_type": ["p2c", "c2p"],
    "position_buckets": 16,  # so that short texts reach the logarithmic ones
    "pooler_hidden_size": 32,
}


def wordpiece():
    names = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    pieces = dict.fromkeys([*names, *WORDS, *LETTERS, *(f"##{letter}" for letter in LETTERS)])
    backend = Tokenizer(models.WordPiece({piece: at for at, piece in enumerate(pieces)}, unk_token="[UNK]"))
    backend.normalizer, backend.pre_tokenizer = (
        normalizers.BertNormalizer(lowercase=False),
        pre_tokenizers.BertPreTokenizer(),
    )
    backend.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    return wrapped(backend, names, ["input_ids", "token_type_ids", "attention_mask"])


def unigram():
    names = ["<pad>", "<unk>", "<s>", "</s>", "<mask>"]
    pieces = [(name, 0.0) for name in ["<s>", "<pad>", "</s>", "<unk>", "<mask>"]]
    pieces += [(f"▁{word}", -2.0) for word in WORDS] + [(letter, -5.0) for letter in "▁" + LETTERS]
    backend = Tokenizer(models.Unigram(pieces, unk_id=3))
    backend.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()])
    backend.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), trim_offsets=False)
    return wrapped(backend, names, ["input_ids", "attention_mask"])


def wrapped(backend, names, inputs):
    tokens = dict(zip(["pad_token", "unk_token", "cls_token", "sep_token", "mask_token"], names, strict=True))
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, model_max_length=LENGTH, model_input_names=inputs, **tokens
    )


def save_model(folder, kind="bert", seed=0, auto="AutoModelForMaskedLM", **options):
    tokenizer = unigram() if kind == "xlm-roberta" else wordpiece()
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 64}
    if kind == "distilbert":
        sizes = {"dim": 32, "n_layers": 2, "n_heads": 4, "hidden_dim": 64}
    if kind == "xlm-roberta":
        sizes["type_vocab_size"] = 1
    config = transformers.AutoConfig.for_model(
        kind,
        vocab_size=len(tokenizer),
        max_position_embeddings=LENGTH + 2 * (kind == "xlm-roberta"),
        pad_token_id=tokenizer.pad_token_id,
        **sizes | options,
    )
    model = getattr(transformers, auto).from_config(config)
    for name, weight in model.named_parameters():
        noise = np.random.RandomState([seed, zlib.crc32(name.encode())]).normal(0, 0.25, tuple(weight.shape))
        weight.data.copy_(torch.from_numpy(noise) + ("norm.weight" in name.lower()))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def save_nli_model(folder, kind="deberta-v2", outputs=OUTPUTS, settings=DEBERTA):
    names = {"id2label": outputs, "label2id": {name: at for at, name in outputs.items()}}
    return save_model(folder, kind, auto="AutoModelForSequenceClassification", **names, **settings)


def edit(folder, name, **settings):
    """Change one of a saved model's JSON files."""
    path = Path(folder, name)
    before = json.loads(path.read_text()) if path.exists() else {}
    path.write_text(json.dumps(before | settings))


def scale(folder, ending, factor):
    """Multiply the weights whose names end like this."""
    weights = load_file(Path(folder, "model.safetensors"))
    scaled = {name: weight * np.float32(factor) for name, weight in weights.items() if name.endswith(ending)}
    save_file(weights | scaled, Path(folder, "model.safetensors"), {"format": "pt"})


def save_retriever(folder, kind="bert", pooling="mean", dense=False, seed=1):
    """In the layout of the published sentence-transformers models."""
    save_model(folder, kind, seed, "AutoModel")
    modules = [("", "Transformer"), ("1_Pooling", "Pooling")] + [("2_Dense", "Dense")] * dense
    modes = {"mean": "mean_tokens", "cls": "cls_token", "max": "max_tokens"}
    files = {
        "modules.json": [
            {"idx": at, "name": str(at), "path": path, "type": f"sentence_transformers.models.{name}"}
            for at, (path, name) in enumerate(modules)
        ],
        "sentence_bert_config.json": {"max_seq_length": 64, "do_lower_case": False},
        "1_Pooling/config.json": {"word_embedding_dimension": 32}
        | {f"pooling_mode_{mode}": name == pooling for name, mode in modes.items()},
    }
    if dense:
        activation = "torch.nn.modules.activation.Tanh"
        files["2_Dense/config.json"] = {"in_features": 32, "out_features": 24, "activation_function": activation}
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    if dense:
        random = np.random.RandomState(seed)
        shapes = {"linear.weight": (24, 32), "linear.bias": (24,)}
        weights = {name: random.normal(0, 0.2, shape).astype(np.float32) for name, shape in shapes.items()}
        save_file(weights, folder / "2_Dense/model.safetensors")
    return str(folder)
