"""If this fails, the models' outputs have moved. Raise NUMERICS, so that no cache serves the old ones."""

import numpy as np

from parc.models import NUMERICS
from parc.models.engine import Engine
from parc.prompts.prompter import Prompter

GOLDEN = {1: [0.002455, -0.139731, -0.183461, 0.076616, 0.923384, 0.664841, 0.335159]}


def test_outputs_are_those_of_this_numerics_version(bert, xlmr, retriever):
    engine, text = Engine(None, "fp32"), "the [MASK] </s> café, " + "long " * 40
    outputs = [engine.embed(retriever, [text])[0, :3]]
    for model in (bert, xlmr):
        prompter = Prompter(engine, model, "{text} {sep}Topic: {mask}", {"a": "great", "b": "bad"}, "authors")
        outputs.append(prompter.direct([(text, None)])[0][0])
    np.testing.assert_allclose(np.concatenate(outputs), GOLDEN[NUMERICS], atol=2e-5)
