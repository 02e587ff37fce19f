"""The mean state of each layer."""

import numpy as np
import oracle
import torch

from parc.models.engine import Engine


def test_layer_means_are_those_of_transformers(bert):
    (tokenizer, model), texts = oracle.load(bert), ["it was great", "no"]
    for text, found in zip(texts, Engine(None, "fp32").layer_means(bert, texts), strict=True):
        states = model(**tokenizer(text, return_tensors="pt"), output_hidden_states=True).hidden_states
        np.testing.assert_allclose(found, torch.cat(states).mean(1).detach(), atol=1e-4)
