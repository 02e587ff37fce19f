"""Which weights of a bilingual model are each language's."""

import re

import numpy as np

from parc.models.hub.families import BERT, WORD_EMBEDDINGS
from parc.models.tokenizer import Tokenizer
from parc.storage.arrays import Arrays, prefixed
from parc.training.config import EncoderConfig

SECOND = "second."  # before the names of the second language's own blocks, in a checkpoint
BY_TOKEN = (WORD_EMBEDDINGS, BERT.head.bias, f"{BERT.head.decoder}.bias")


def table_rows(tokenizer: Tokenizer, config: EncoderConfig) -> np.ndarray:
    """[2, tokens]: for each language, each token's row in a table that has two rows a token."""
    ids = np.arange(tokenizer.backend.get_vocab_size())
    if config.separate_embeddings:
        is_anchor = np.zeros(len(ids), bool)
    elif config.anchors == "all":
        is_anchor = np.ones(len(ids), bool)
    else:
        is_anchor = np.isin(ids, list(tokenizer.special))
        if config.anchors == "punctuation":
            for token, number in tokenizer.backend.get_vocab().items():
                is_anchor[number] |= not any(map(str.isalpha, token))
    return np.stack([ids, np.where(is_anchor, ids, ids + len(ids))])


def in_separate_block(weight: str, config: EncoderConfig) -> bool:
    block = re.match(rf"{BERT.blocks}\.(\d+)\.", weight)
    return block is not None and int(block[1]) < config.separate_blocks


def checkpoints_by_language(checkpoint: Arrays, rows: np.ndarray) -> tuple[Arrays, Arrays]:
    """Each is that of a standard model."""
    shared = {name: array for name, array in checkpoint.items() if not name.startswith(SECOND)}

    def tables(language: int) -> Arrays:
        return {name: shared[name][rows[language]] for name in BY_TOKEN if name in shared}

    return shared | tables(0), shared | tables(1) | prefixed(checkpoint, SECOND)
