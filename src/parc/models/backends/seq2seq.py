"""Generation with a sequence-to-sequence model."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch
lazy from transformers import AutoTokenizer

from parc.errors import ParcError
from parc.models.backends.padded import autocast, load_pretrained
from parc.models.finite import not_finite, warn_of_overflow
from parc.models.hardware import Hardware, memory_explained
from parc.models.hub import Model


class Seq2Seq:
    def __init__(self, model: Model, hardware: Hardware) -> None:
        self.hardware = hardware
        self.location = model.location
        with memory_explained(model.location):
            self.network = load_pretrained(model, "AutoModelForSeq2SeqLM").to(hardware.device)
        self.peaks: list[torch.Tensor] = []  # each step's greatest logit, which is NaN if any is
        self.network.register_forward_hook(self._note_peak)
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(model.folder, trust_remote_code=False)
        except (ValueError, OSError) as error:
            raise ParcError(f"Cannot read the tokenizer of {model.location}: {error}") from None

    def __call__(self, texts: Sequence[str], first_token: int | None) -> list[str]:
        inputs = self.tokenizer(list(texts), padding=True, return_tensors="pt").to(self.network.device)
        options = {} if first_token is None else {"forced_bos_token_id": first_token}
        positions = getattr(self.network.config, "max_position_embeddings", 512)
        longest = min(3 * inputs["input_ids"].shape[1] + 16, positions - 2)
        self.peaks.clear()
        with memory_explained(self.location), torch.inference_mode(), autocast(self.hardware):
            generated = self.network.generate(**inputs, max_new_tokens=longest, do_sample=False, **options)
        if torch.stack(self.peaks).isfinite().all():
            return self.tokenizer.batch_decode(generated, skip_special_tokens=True)
        if self.hardware.precision == "fp32":
            raise not_finite(self.location)
        warn_of_overflow(self.location)
        self.hardware = replace(self.hardware, precision="fp32")
        return self(texts, first_token)

    def _note_peak(self, _network: Any, _inputs: Any, output: Any) -> None:
        self.peaks.append(output.logits.max())
