"""If this fails, the models' outputs have moved. If that was meant, raise NUMERICS in src/parc/models/numerics.py, so
that no cache serves the old ones, add the new outputs here, and run `python tests/record_numerics.py`.
"""

import numpy as np
import pytest
import tiny

from parc.models.engine import Engine
from parc.models.numerics import NUMERICS
from parc.prompts.prompter import Prompter

TEXT = "the [MASK] </s> café, " + "long " * 40
GOLDEN = {
    1: {
        "mean pooling": [0.002455, -0.139731, -0.183461],
        "first token and dense": [0.000115, 0.270682, 0.223373],
        "padded encoder": [-0.223742, -0.054332, -0.337461],
        "library": [0.072789, -0.018549, -0.011391],
        "layers": [-0.712655, 0.79308, 0.013456, 0.144556],
        "bert": [0.076616, 0.923384],
        "xlm-roberta": [0.664841, 0.335159],
        "distilbert": [0.498448, 0.501552],
        "deberta": [1.342012, 0.3732, -3.425049],
        "padded masked LM": [0.821383, 0.178617],
    },
}


def embedding(engine, folder, *kind):
    return engine.embed(tiny.save_retriever(folder, *kind), [TEXT])[0, :3]


def layers(engine, folder):
    model = tiny.save_retriever(folder)
    return [*engine.layer_means(model, [TEXT])[0, :, 0], engine.embed_with_layer(model, [TEXT], 1)[0, -1]]


def probabilities(engine, folder, kind):
    words = {"a": "great", "b": "bad"}
    prompter = Prompter(engine, tiny.save_model(folder, kind), "{text} {sep}Topic: {mask}", words, "authors")
    return prompter.direct([(TEXT, None)])[0][0]


def logits(engine, folder):
    model = tiny.save_nli_model(folder)
    return engine.classify(model, engine.tokenizer(model).framed_pairs([TEXT], ["it was great"], 96))[0]


CASES = {
    "mean pooling": (embedding, "bert", "mean"),
    "first token and dense": (embedding, "xlm-roberta", "cls", True),
    "padded encoder": (embedding, "electra", "mean"),
    "library": (embedding, "bert", "max"),
    "layers": (layers,),
    "deberta": (logits,),
    "bert": (probabilities, "bert"),
    "xlm-roberta": (probabilities, "xlm-roberta"),
    "distilbert": (probabilities, "distilbert"),
    "padded masked LM": (probabilities, "electra"),
}


@pytest.mark.parametrize("case", CASES)
def test_outputs_are_those_of_this_numerics_version(tmp_path, case):
    outputs, *arguments = CASES[case]
    found = outputs(Engine(None, "fp32", device="cpu"), tmp_path, *arguments)
    np.testing.assert_allclose(found, GOLDEN[NUMERICS][case], atol=2e-5)
