"""The architectures of the shipped models, with random weights and a made-up vocabulary."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from safetensors import SafetensorError
from safetensors.torch import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from parc.errors import ParcError
from parc.models.hub.families import DEBERTA_V3
from parc.models.tokenizer import Tokens, ids_of

SPECIAL = {"pad_token": "[PAD]", "unk_token": "[UNK]", "cls_token": "[CLS]", "sep_token": "[SEP]"}
SPECIAL["mask_token"] = "[MASK]"
PAD, _, START, END, MASK = range(len(SPECIAL))
VOCABULARY = 8000  # the real ones have more words, which only makes a table longer
SHARPER_ATTENTION = 2.5  # as transformers starts it, attention is nearly even, and a fault in it would not show
QUERIES_AND_KEYS = (
    "query.weight",
    "key.weight",
    "q_lin.weight",
    "k_lin.weight",
    "query_proj.weight",
    "key_proj.weight",
)


@dataclass(frozen=True)
class Architecture:
    model_type: str
    settings: Mapping[str, Any] = field(default_factory=dict)  # where they are not transformers' defaults
    pooling: str = "mean"
    dense: bool = False  # a layer after the pooling
    auto_class: str = "AutoModelForMaskedLM"


DEBERTA = DEBERTA_V3 | {  # transformers' defaults are those of a far larger model
    "hidden_size": 768,
    "intermediate_size": 3072,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "pos_att_type": ["p2c", "c2p"],
    "position_buckets": 256,
}
MINILM = {"hidden_size": 384, "intermediate_size": 1536}
ARCHITECTURES = {
    "BERT": Architecture("bert", pooling="cls", dense=True),  # mBERT and LaBSE
    "XLM-R": Architecture("xlm-roberta", {"max_position_embeddings": 514, "type_vocab_size": 1}),  # paraphrase too
    "DistilBERT": Architecture("distilbert", dense=True),
    "MiniLM": Architecture("bert", MINILM),
    "ELECTRA": Architecture("electra"),  # it has no packed path, and so runs through transformers
    "MiniLM with max pooling": Architecture("bert", MINILM, pooling="max"),  # and this through sentence-transformers
    "DeBERTa": Architecture("deberta-v2", DEBERTA, auto_class="AutoModelForSequenceClassification"),
    "T5": Architecture("t5", {"decoder_start_token_id": PAD}, auto_class="AutoModelForSeq2SeqLM"),
}


@dataclass(frozen=True)
class RandomModels:
    """Each is saved in the folder when it is first asked for."""

    folder: Path

    def __getitem__(self, name: str) -> str:
        folder = self.folder / name
        if not folder.exists():
            try:
                save_model(ARCHITECTURES[name], folder)
            except (OSError, SafetensorError) as error:
                raise ParcError(f"Cannot write {folder} ({error}). Set TMPDIR to a folder with 2 GB free.") from None
        return str(folder)


def save_model(architecture: Architecture, folder: Path) -> None:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    settings = {"vocab_size": VOCABULARY, "pad_token_id": PAD, **architecture.settings}
    config = transformers.AutoConfig.for_model(architecture.model_type, **settings)
    torch.manual_seed(0)
    network = getattr(transformers, architecture.auto_class).from_config(config)
    for name, weight in network.state_dict().items():
        if name.endswith(QUERIES_AND_KEYS):
            weight *= SHARPER_ATTENTION
        elif weight.ndim == 1:  # biases and norms, which would all be 0 or 1
            weight += 0.02 * torch.randn_like(weight)
    network.save_pretrained(folder)
    _tokenizer().save_pretrained(folder)
    _save_pooling(architecture, config.hidden_size, folder)


def _tokenizer() -> Any:
    """A word is the number of its token."""
    words = [*SPECIAL.values(), *map(str, range(len(SPECIAL), VOCABULARY))]
    backend = Tokenizer(models.WordLevel({word: number for number, word in enumerate(words)}, SPECIAL["unk_token"]))
    backend.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    backend.post_processor = processors.BertProcessing((words[END], END), (words[START], START))
    inputs = ["input_ids", "attention_mask"]
    return transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, model_max_length=512, model_input_names=inputs, **SPECIAL
    )


def _save_pooling(architecture: Architecture, width: int, folder: Path) -> None:
    """In the layout of sentence-transformers."""
    modules = {"": "Transformer", "1_Pooling": "Pooling"}
    files: dict[str, Any] = {
        "1_Pooling/config.json": {"word_embedding_dimension": width, "pooling_mode": architecture.pooling}
    }
    if architecture.dense:
        modules["2_Dense"] = "Dense"
        activation = "torch.nn.modules.activation.Tanh"
        files["2_Dense/config.json"] = {"in_features": width, "out_features": width, "activation_function": activation}
    files["modules.json"] = [
        {"idx": number, "name": str(number), "path": path, "type": f"sentence_transformers.models.{kind}"}
        for number, (path, kind) in enumerate(modules.items())
    ]
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content), "utf-8")
    if architecture.dense:
        dense = torch.nn.ModuleDict({"linear": torch.nn.Linear(width, width)})
        save_file(dense.state_dict(), folder / "2_Dense" / "model.safetensors")


def random_texts(lengths: list[int]) -> list[str]:
    return [" ".join(map(str, words)) for words in _random_words(lengths)]


def random_prompts(lengths: list[int]) -> list[Tokens]:
    """Of these numbers of tokens, with the mask last."""
    return [Tokens(ids_of(START, *words, MASK, END)) for words in _random_words([length - 3 for length in lengths])]


def _random_words(lengths: list[int]) -> list[list[int]]:
    random = np.random.default_rng(0)
    return [random.integers(len(SPECIAL), VOCABULARY, length).tolist() for length in lengths]
