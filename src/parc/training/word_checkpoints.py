"""Train a tagger once, and run it. Only a model that is not in the cache imports torch."""

import hashlib
from collections.abc import Sequence
from functools import partial
from itertools import chain

import numpy as np

from parc.models.engine import Engine
from parc.models.runtime import Runtime
from parc.models.word_states import by_sentence
from parc.models.words import Subwords
from parc.storage.arrays import Arrays, VectorBatches
from parc.storage.checkpoint_store import CheckpointStore
from parc.storage.files import digest
from parc.tasks.base import Scores
from parc.tasks.words.base import WordTask
from parc.training.checkpoints import states_store, timed, train_once, training_runner
from parc.training.config import WordConfig
from parc.training.dataset import WordDataset
lazy from parc.training.loop import Trainer
lazy from parc.training.word_network import answers, word_network
lazy from parc.training.word_supervised import finetune_words


def train_words(engine: Engine, model: str, task: WordTask, dataset: WordDataset) -> Arrays:
    """A checkpoint, as `checkpoints.train` gives one."""
    runner = training_runner(engine, dataset.config)
    key = _key(task, dataset)

    def run(store: CheckpointStore) -> Trainer:
        network = word_network(engine.model(model), runner.hardware, task, dataset.config, to_train=True)
        with timed(engine):
            return finetune_words(network, task, dataset, key, store, partial(states_store, runner, model))

    return train_once(runner, model, key, run)


def predict_words(
    engine: Engine, model: str, task: WordTask, config: WordConfig, checkpoint: Arrays, sentences: Sequence[Subwords]
) -> Scores:
    trained = engine.model(model).with_changes(checkpoint)

    def compute(runner: Runtime) -> VectorBatches:
        load = partial(word_network, trained, runner.hardware, task, config, to_train=False)
        return answers(runner.latest(f"tagger in {runner.hardware.precision}", trained.identity, load), sentences)

    found = by_sentence(engine, model, [len(sentence.starts) for sentence in sentences], compute)
    return task.scores_from(np.concatenate(found))


def _key(task: WordTask, dataset: WordDataset) -> str:
    content = hashlib.sha256()
    for sentence in chain(dataset.inputs, dataset.held_out_inputs):
        content.update(b"".join([sentence.starts.tobytes(), *(window.content for window in sentence.windows)]))
    for numbers in chain(dataset.targets, *dataset.epochs):
        content.update(np.append(numbers, -1).tobytes())
    config = dataset.config.model_dump(include=set(WordConfig.model_fields))
    return digest([content.hexdigest(), dataset.held_out_labels.to_list(), config, task.kind, list(task.classes)])
