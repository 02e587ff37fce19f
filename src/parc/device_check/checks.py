"""Every way in which PARC computes on a device. Each check returns an array, with a row for each of its inputs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch

from parc.device_check.random_models import MASK, random_prompts, random_texts
from parc.device_check.word_checks import parser_gradients, states_to_align, tags_after_training
from parc.errors import ParcError
from parc.models.backends.layers import Dropout
from parc.models.backends.seq2seq import Seq2Seq
from parc.models.engine import Engine
from parc.models.tokenizer import Tokens
from parc.tasks.base import Task
from parc.tasks.classification import Classification
from parc.tasks.multi_label import MultiLabel
from parc.training.checkpoints import predict_probabilities, train
from parc.training.config import TrainingConfig
from parc.training.dataset import PerQueryExample, TokenizedDataset, batches_of
from parc.training.network import Network
from parc.training.per_query import score_after_finetuning
from parc.training.supervised import Supervised

LENGTHS = [4, 9, 9, 17, 33, 64, 65, 129, 300]  # on both sides of the sizes that kernels work in
TRAINING_LENGTHS = [5, 9, 9, 12, 17, 20, 33, 70]
WORDS = [[100], [101], [102], [103]]
UNEQUAL_WORDS = [[100], [101, 102], [103], [104, 105, 106]]
CLASSES = ["a", "b", "c", "d"]
TOLERANCES = {"fp32": 1e-3, "fp16": 0.02, "bf16": 0.06}
LEEWAY = 4  # a maximum and Adam's step both turn a small difference into a larger one
SPARE_TO_SCORE = 256 << 20  # bytes; a fraction of what a full batch takes
SPARE_TO_TRAIN = 1 << 30  # enough for the weights, and not for a step


@dataclass(frozen=True)
class Check:
    name: str
    model: str  # in `ARCHITECTURES`
    run: Callable[[Engine, str], np.ndarray]  # takes the model's folder
    leeway: float = 1  # times the usual tolerance
    needs_cuda: bool = False

    @property
    def title(self) -> str:
        return f"{self.name} ({self.model})"

    def tolerance(self, precision: str) -> float:
        return self.leeway * TOLERANCES[precision]


def scores(engine: Engine, model: str, words: Sequence[Sequence[int]] = WORDS) -> np.ndarray:
    return engine.score(model, random_prompts(LENGTHS), words, "")


def careful_scores_of_pairs(engine: Engine, model: str) -> np.ndarray:
    pairs = [Tokens(prompt.ids, second=len(prompt.ids) // 2) for prompt in random_prompts(LENGTHS)]
    return engine.score(model, pairs, WORDS, "", careful=True)


def embeddings(engine: Engine, model: str) -> np.ndarray:
    return engine.embed(model, random_texts(LENGTHS))


def embeddings_with_a_layer(engine: Engine, model: str) -> np.ndarray:
    return engine.embed_with_layer(model, random_texts(LENGTHS), 1)


def layer_means(engine: Engine, model: str) -> np.ndarray:
    return engine.layer_means(model, random_texts(LENGTHS)).reshape(len(LENGTHS), -1)


def sequence_logits(engine: Engine, model: str) -> np.ndarray:
    return engine.classify(model, random_prompts(LENGTHS))


def translation(engine: Engine, model: str) -> np.ndarray:
    """The logits of each translation's first word. Random weights tie too often for the words to be compared."""
    translator = Seq2Seq(engine.model(model), engine.hardware)
    steps = []
    translator.network.register_forward_hook(lambda _network, _inputs, output: steps.append(output.logits))
    translator(random_texts([1, 2, 3, 5]), None)
    return steps[0][:, 0].float().cpu().numpy()


def training_set(task: Task, head: str) -> TokenizedDataset:
    """With no dropout, as each device draws other random numbers, and no held-out rows, so the last epoch is kept."""
    config = TrainingConfig.checked({"head": head, "dropout": 0, "freeze": 1, "epochs": 2, "batch": 4})
    rows = np.arange(len(TRAINING_LENGTHS))
    targets: np.ndarray = rows % len(CLASSES)
    if task.kind == "multi-label":
        targets = np.eye(len(CLASSES), dtype=np.float32)[targets]
    epochs = batches_of(config, np.array(TRAINING_LENGTHS))
    return TokenizedDataset(config, random_prompts(TRAINING_LENGTHS), targets, epochs, np.arange(0), WORDS)


def gradients(task: Task, head: str, engine: Engine, model: str) -> np.ndarray:
    """Of two batches."""
    if engine.hardware.precision == "fp16":  # nothing is trained in that
        engine = engine.in_fp32()
    dataset = training_set(task, head)
    network = Network.to_train(engine.model(model), engine.hardware, task, dataset.config, WORDS, MASK)
    losses = [Supervised(network, dataset).loss(batch) for batch in dataset.epochs[0]]
    by_batch = [torch.autograd.grad(loss, network.parameters) for loss in losses]
    return np.stack([torch.cat([part.ravel()[::97] for part in parts]).cpu().numpy() for parts in by_batch])


def after_training(task: Task, head: str, engine: Engine, model: str) -> np.ndarray:
    dataset = training_set(task, head)
    checkpoint = train(engine, model, task, dataset)
    if head == "mask":
        return engine.score(engine.with_checkpoint(model, checkpoint), dataset.inputs, WORDS, "")
    return np.log(predict_probabilities(engine, model, task, checkpoint, head, dataset.inputs))


def after_training_for_each_query(engine: Engine, model: str) -> np.ndarray:
    prompts = random_prompts(TRAINING_LENGTHS)[:5]
    examples = [PerQueryExample(prompts, [label] * len(prompts), prompts[0]) for label in range(3)]
    return score_after_finetuning(engine, model, Classification(CLASSES), examples, WORDS, "")


def dropout(engine: Engine, _: str) -> np.ndarray:
    """The share that it drops, and the mean that it leaves, at two rates. Rounding hides what chance adds."""
    ones = torch.ones(1 << 22, device=engine.hardware.device)
    dropped = [Dropout(lambda x: x, rate)(ones) for rate in (0.1, 0.5)]
    return np.array([[(x == 0).float().mean().item(), x.mean().item()] for x in dropped]).round(2)


def scores_with_little_memory(engine: Engine, model: str) -> np.ndarray:
    """A full batch must fail, and be halved until it fits."""
    if engine.hardware.kind != "cuda":
        return scores(engine, model)
    network = engine.masked(model)
    copies = network.budget // sum(LENGTHS)
    found = np.empty((copies * len(LENGTHS), len(WORDS)))
    with _little_memory(engine.hardware.device, SPARE_TO_SCORE):
        for positions, rows in network.score(random_prompts(LENGTHS) * copies, WORDS, MASK):
            found[positions] = rows
    return found.reshape(copies, len(LENGTHS), -1).mean(0)


def training_with_little_memory(engine: Engine, model: str) -> np.ndarray:
    """It must stop with advice, and leave the device fit to go on."""
    if engine.hardware.kind == "cuda":
        task = Classification(CLASSES)
        dataset = training_set(task, "first")
        too_large = replace(dataset, epochs=[[np.arange(4000) % len(dataset.inputs)]])
        with _little_memory(engine.hardware.device, SPARE_TO_TRAIN):
            try:
                train(engine, model, task, too_large)
            except ParcError as error:
                if "ran out of memory" not in str(error):
                    raise
    return scores(engine, model)


@contextmanager
def _little_memory(device: str, spare_bytes: int) -> Iterator[None]:
    """Limits this process alone."""
    torch.cuda.empty_cache()
    failures = torch.cuda.memory_stats(device)["num_ooms"]
    total = torch.cuda.get_device_properties(device).total_memory
    torch.cuda.set_per_process_memory_fraction((torch.cuda.memory_reserved(device) + spare_bytes) / total, device)
    try:
        yield
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0, device)
    is_counted = torch.cuda.get_allocator_backend() == "native"
    if is_counted and torch.cuda.memory_stats(device)["num_ooms"] == failures:
        raise ParcError("The memory did not run out, so nothing was checked.")


def _training_checks(name: str, model: str, task: Task, head: str) -> list[Check]:
    return [
        Check(f"gradients, {name}", model, partial(gradients, task, head), LEEWAY),
        Check(f"fine-tuning, {name}", model, partial(after_training, task, head), LEEWAY),
    ]


CHECKS = [
    *(Check("scoring", model, scores) for model in ("BERT", "XLM-R", "DistilBERT", "ELECTRA")),
    Check("scoring words of several pieces", "XLM-R", partial(scores, words=UNEQUAL_WORDS)),
    Check("scoring pairs, with near ties", "BERT", careful_scores_of_pairs),
    *(Check("embedding", model, embeddings) for model in ("BERT", "XLM-R", "DistilBERT", "MiniLM", "ELECTRA")),
    Check("embedding", "MiniLM with max pooling", embeddings, LEEWAY),
    Check("embedding with a layer", "BERT", embeddings_with_a_layer),
    Check("the means of all layers", "XLM-R", layer_means),
    Check("classifying sequences", "DeBERTa", sequence_logits),
    Check("translating", "T5", translation),
    *_training_checks("the first token", "BERT", Classification(CLASSES), "first"),
    *_training_checks("the mask", "XLM-R", Classification(CLASSES), "mask"),
    *_training_checks("an LSTM", "MiniLM", Classification(CLASSES), "lstm"),
    *_training_checks("several labels", "DistilBERT", MultiLabel(CLASSES), "first"),
    *(
        Check("fine-tuning for each query", model, after_training_for_each_query, LEEWAY)
        for model in ("BERT", "ELECTRA")
    ),
    Check("aligning words", "XLM-R", states_to_align),
    Check("fine-tuning a tagger", "BERT", tags_after_training, LEEWAY),
    Check("gradients, a parser", "BERT", parser_gradients, LEEWAY),
    Check("dropout", "BERT", dropout),
    Check("scoring out of memory", "BERT", scores_with_little_memory, needs_cuda=True),
    Check("training out of memory", "BERT", training_with_little_memory, needs_cuda=True),
]
