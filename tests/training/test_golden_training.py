"""If this fails, training gives other weights. If that was meant, raise TRAINING_NUMERICS in
src/parc/models/numerics.py, so that no cache serves the old ones, add the new outputs here, and run
`python tests/record_numerics.py`.
"""

import numpy as np
import pytest
import tiny
import tiny_encoders
from tagged import corpus
from tiny_training import ROWS, TASK, dataset, per_query_examples, prompter

from parc import Tagger
from parc.models.engine import Engine
from parc.models.numerics import NUMERICS, TRAINING_NUMERICS
from parc.training import loop, schedules
from parc.training.checkpoints import predict_probabilities, train
from parc.training.dataset import WINDOW
from parc.training.per_query import score_after_finetuning

# Enough steps for the warm-up to show, and gradients on both sides of the clipping.
SETTINGS = {
    "first": {"freeze": 1, "epochs": 6, "batch": 2, "rate": 2e-3},
    "mask": {"freeze": 0, "epochs": 6, "batch": 2, "rate": 5e-4},
    "lstm": {"freeze": 0, "epochs": 6, "batch": 2, "rate": 2e-3},
}
GOLDEN = {
    (1, 1): {
        "constants": [1.0, 0.01, 0.1, 1e-5, 8],
        "first": [0.626653, 0.629585, 1.133022, 1.135839, 1.137715, 1.13855, -0.836141, -0.624031, -0.850083],
        "mask": [0.634629, 0.636977, 0.638891, 0.639843, 1.13985, 1.139802, -0.988809, -0.686229, -0.955369],
        "lstm": [1.125229, 0.62534, 0.625437, 0.625495, 0.625533, 0.625553, -0.693971, -0.692449, -0.696119],
        "per query": [-2.141859, -0.124924, -1.803005, -0.180088, -2.121109, -0.127718],
        "entities": [0.044653, 0.047453, 0.048594, 0.005745, 0.016953],
        "masked-lm": [-0.325281, 0.086263, 0.155518, -0.048053],
        "l2": [-0.328741, 0.099698, 0.176439, -0.062385],
        "weak-contrastive": [-0.308553, 0.070323, 0.124528, -0.017149],
        "strong-contrastive": [-0.316733, 0.082412, 0.131378, -0.029968],
        "parse": [0.128584, 0.557178, 0.496703, 0.030942, 0.031247, 0.092367, 0.087949, 0.086645],
    },
}


def after_training(engine, model, head):
    """Each epoch's held-out score, and three log-probabilities."""
    data = dataset(engine, model, held_out=2, head=head, **SETTINGS[head])
    checkpoint = train(engine, model, TASK, data)
    if head == "mask":
        probabilities = prompter(engine, engine.with_checkpoint(model, checkpoint)).direct(ROWS[-3:])[0]
    else:
        probabilities = predict_probabilities(engine, model, TASK, checkpoint, head, data.inputs[-3:])
    return [*checkpoint["held_out"], *np.log(probabilities[:, 0])]


def per_query(engine, model):
    words = prompter(engine, model).builder.label_ids
    return score_after_finetuning(engine, model, TASK, per_query_examples(engine, model), words, "").ravel()


def test_the_trainers_constants_are_those_of_this_numerics_version():
    """A small change to one shows in a long run, and may not in those below."""
    found = [loop.CLIP, loop.WEIGHT_DECAY, schedules.WARM_UP, schedules.LEAST_RATE, WINDOW]
    assert found == GOLDEN[NUMERICS, TRAINING_NUMERICS]["constants"]


@pytest.mark.parametrize("head", SETTINGS)
def test_training_gives_the_outputs_of_this_numerics_version(tmp_path, head):
    found = after_training(Engine(None, "fp32", device="cpu"), tiny.save_model(tmp_path), head)
    np.testing.assert_allclose(found, GOLDEN[NUMERICS, TRAINING_NUMERICS][head], atol=2e-5)


@pytest.mark.parametrize("task", ["entities", "parse"])
def test_training_on_words_gives_the_outputs_of_this_numerics_version(tmp_path, task):
    sentences, tags = corpus(40)
    settings = {
        "freeze": 1,
        "epochs": 3,
        "batch": 8,
        "rate": 2e-4,
        "precision": "fp32",
        "device": "cpu",
        "cache": False,
    }
    tagger = Tagger(task, "finetune", model=tiny.save_model(tmp_path), **settings).fit(sentences, tags[task])
    found = tagger.fitted_.state.arrays
    outputs = [*found["held_out"], *(abs(found[name]).mean() for name in sorted(found) if name.startswith("head"))]
    np.testing.assert_allclose(outputs[:8], GOLDEN[NUMERICS, TRAINING_NUMERICS][task], atol=1e-4)


def after_training_encoder(engine, model, objective):
    """Part of a text's embedding."""
    trained = engine.with_checkpoint(model, tiny_encoders.fit(engine, model, objective, rate=5e-4))
    return engine.embed(trained, ["the great dunia"])[0, :4]


@pytest.mark.parametrize("objective", ["masked-lm", "l2", "weak-contrastive", "strong-contrastive"])
def test_training_an_encoder_gives_the_outputs_of_this_numerics_version(tmp_path, objective):
    found = after_training_encoder(Engine(None, "fp32", device="cpu"), tiny.save_model(tmp_path), objective)
    np.testing.assert_allclose(found, GOLDEN[NUMERICS, TRAINING_NUMERICS][objective], atol=1e-4)


def test_per_query_finetuning_gives_the_outputs_of_this_numerics_version(tmp_path):
    found = per_query(Engine(None, "fp32", device="cpu"), tiny.save_model(tmp_path))
    np.testing.assert_allclose(found, GOLDEN[NUMERICS, TRAINING_NUMERICS]["per query"], atol=2e-5)
