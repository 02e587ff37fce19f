"""A BERT with random weights and a vocabulary learnt from some text, to pretrain from scratch."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import tokenizers
from tokenizers.models import WordPiece
from tokenizers.normalizers import BertNormalizer
from tokenizers.pre_tokenizers import BertPreTokenizer
from tokenizers.processors import BertProcessing
lazy import torch
lazy import transformers

from parc.storage.files import write_text
from parc.training.config import Architecture, EncoderConfig
from parc.training.encoders.new_tokens import learn_tokens, with_tokens

SPECIAL_TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
FEED_FORWARD = 4  # times the width
BERT_WIDTH = 768
BERT_SPREAD = 0.02  # of its first weights. A narrower model needs larger ones, or it is slow to start learning


@contextmanager
def untrained_model_for(texts: Sequence[str], architecture: Architecture, config: EncoderConfig) -> Iterator[str]:
    """Yield a temporary model folder. Its files are the same each time, so the cache knows it again."""
    blank = _blank_tokenizer()
    tokens = learn_tokens(texts, blank, config.vocabulary)
    settings = {"tokenizer_class": "BertTokenizer", "do_lower_case": False, "model_max_length": config.length}
    with TemporaryDirectory() as folder:
        write_text(Path(folder, "tokenizer.json"), json.dumps(with_tokens(blank, tokens), ensure_ascii=False))
        write_text(Path(folder, "tokenizer_config.json"), json.dumps(settings, indent=2) + "\n")
        _save_random_weights(architecture, len(SPECIAL_TOKENS) + len(tokens), config, folder)
        yield folder


def _blank_tokenizer() -> tokenizers.Tokenizer:
    """BERT's cased one, lacking every character."""
    ids = {token: number for number, token in enumerate(SPECIAL_TOKENS)}
    tokenizer = tokenizers.Tokenizer(WordPiece(ids, unk_token="[UNK]"))
    tokenizer.normalizer = BertNormalizer(lowercase=False)
    tokenizer.pre_tokenizer = BertPreTokenizer()
    tokenizer.post_processor = BertProcessing(("[SEP]", ids["[SEP]"]), ("[CLS]", ids["[CLS]"]))
    tokenizer.add_special_tokens(SPECIAL_TOKENS)
    return tokenizer


def _save_random_weights(architecture: Architecture, tokens: int, config: EncoderConfig, folder: str) -> None:
    settings = transformers.BertConfig(
        vocab_size=tokens,
        hidden_size=architecture.width,
        num_hidden_layers=architecture.blocks,
        num_attention_heads=architecture.heads,
        intermediate_size=FEED_FORWARD * architecture.width,
        initializer_range=BERT_SPREAD * (BERT_WIDTH / architecture.width) ** 0.5,
        max_position_embeddings=config.length,  # any further positions would never be trained
    )
    transformers.logging.disable_progress_bar()
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(config.seed)
        transformers.BertForMaskedLM(settings).save_pretrained(folder)
