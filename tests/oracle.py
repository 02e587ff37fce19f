"""PARC as the paper describes it, in plain transformers: one prompt at a time, as a string."""

from functools import cache

import numpy as np
import torch
from transformers import AutoModelForMaskedLM, AutoTokenizer


@cache
def load(folder):
    return AutoTokenizer.from_pretrained(folder), AutoModelForMaskedLM.from_pretrained(folder).eval()


def word_scores(tokenizer, model, prompt, words):
    """`prompt` holds {mask}. Log-probabilities over the words."""
    scores = []
    for word in words:
        pieces = tokenizer(word, add_special_tokens=False).input_ids
        inputs = tokenizer(prompt.replace("{mask}", tokenizer.mask_token * len(pieces)), return_tensors="pt")
        at_masks = model(**inputs).logits[inputs.input_ids == tokenizer.mask_token_id].log_softmax(-1)
        scores.append(at_masks[range(len(pieces)), pieces].mean())
    return torch.stack(scores).log_softmax(0)


@torch.no_grad()
def probabilities(folder, prompt, words):
    return word_scores(*load(str(folder)), prompt, words).exp().numpy()


def fill(template, text, word="{mask}", text_b=None):
    return template.format(text=text, text_b=text_b, mask=word, sep="")


def embeddings(folder, texts):
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(str(folder), device="cpu").encode(list(texts), normalize_embeddings=True)


def nearest(queries, pool, k):
    return np.argsort(-(queries.astype(np.float64) @ pool.T.astype(np.float64)), axis=1, kind="stable")[:, :k]
