"""Generation with a sequence-to-sequence model."""

from collections.abc import Sequence

import torch

from parc.errors import ParcError
from parc.models.hardware import Hardware
from parc.models.hub import Model
from parc.models.padded import autocast, load_pretrained


class Seq2Seq:
    def __init__(self, model: Model, hardware: Hardware) -> None:
        from transformers import AutoTokenizer

        self.hardware = hardware
        self.network = load_pretrained(model, "AutoModelForSeq2SeqLM").to(hardware.device)
        try:
            self.tokenizer = AutoTokenizer.from_pretrained(model.folder, trust_remote_code=False)
        except (ValueError, OSError) as error:
            raise ParcError(f"Cannot read the tokenizer of {model.location}: {error}") from None

    def __call__(self, texts: Sequence[str], first_token: int | None) -> list[str]:
        inputs = self.tokenizer(list(texts), padding=True, return_tensors="pt").to(self.network.device)
        options = {} if first_token is None else {"forced_bos_token_id": first_token}
        longest = min(
            3 * inputs["input_ids"].shape[1] + 16, getattr(self.network.config, "max_position_embeddings", 512) - 2
        )
        with torch.inference_mode(), autocast(self.hardware):
            generated = self.network.generate(**inputs, max_new_tokens=longest, do_sample=False, **options)
        return self.tokenizer.batch_decode(generated, skip_special_tokens=True)
