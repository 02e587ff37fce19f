"""Sentence embeddings by sentence-transformers itself, for a model with anything that the fast path does not know."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch.nn import functional as F
lazy import transformers
lazy from sentence_transformers import SentenceTransformer

from parc.errors import ParcError
from parc.models.backends.batches import DTYPES
from parc.models.beginnings import beginnings, in_groups
from parc.models.hardware import Hardware
from parc.models.hub import Model
from parc.storage.arrays import VectorBatches

BLOCK = 512  # texts embedded at a time
ENDLESS = 1 << 16  # words; more than any limit


class LibraryEncoder:
    def __init__(self, model: Model, hardware: Hardware) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        options = {"use_safetensors": True, "dtype": DTYPES[hardware.precision]}
        try:
            self.network = SentenceTransformer(
                str(model.folder), device=hardware.device, trust_remote_code=False, model_kwargs=options
            )
        except (ValueError, TypeError, OSError, ImportError) as error:
            raise ParcError(f"Cannot load {model.location}: {str(error).splitlines()[0]}") from None
        if model.changes:
            changes = {name: torch.from_numpy(array) for name, array in model.changes.items()}
            self.network.transformers_model.load_state_dict(changes, strict=False)
        self.tokenizer = self.network.tokenizer
        self.tokenizer.split_special_tokens = True
        self.prompt = self.network.prompts.get(self.network.default_prompt_name) or ""
        self.limit = self._limit()

    def __call__(self, texts: Sequence[str]) -> VectorBatches:
        texts = self._read_parts(texts)
        order = np.argsort([-len(text) for text in texts], kind="stable")
        done = 0
        for start in range(0, len(order), BLOCK):
            for group in in_groups([texts[at] for at in order[start : start + BLOCK]]):
                vectors = self.network.encode(group, convert_to_tensor=True, show_progress_bar=False)
                yield order[done : done + len(group)], F.normalize(vectors.float()).cpu().numpy()
                done += len(group)

    def too_long(self, texts: Sequence[str]) -> np.ndarray:
        if self.limit is None:
            return np.zeros(len(texts), bool)
        room = self.limit - self.tokenizer.num_special_tokens_to_add()
        prompted = [self.prompt + text for text in beginnings(texts, self.limit, self._encode)]
        return np.array([len(ids) > room for ids in self._encode(prompted)], bool)

    def layer_means(self, _: Sequence[str]) -> VectorBatches:
        raise ParcError("This sentence encoder has modules whose layers PARC cannot read. Analyse another model.")

    def _limit(self) -> int | None:
        """Several settings can decide it, so see what is read of an endless text. None if that is all of it."""
        mask = self.network.preprocess(["a " * ENDLESS]).get("attention_mask")
        if mask is None or mask.sum() >= ENDLESS:
            return None
        return int(mask.sum())

    def _read_parts(self, texts: Sequence[str]) -> Sequence[str]:
        if self.limit is None or self.tokenizer.truncation_side == "left":
            return texts
        return beginnings(texts, self.limit, self._encode)

    def _encode(self, texts: Sequence[str]) -> Iterator[list[int]]:
        for group in in_groups(texts):
            yield from self.tokenizer(list(group), add_special_tokens=False, verbose=False)["input_ids"]
