"""`nli`: a model that was trained for natural language inference, as it comes.

It judges a pair. It labels a single text by asking, for each label, whether the text entails a sentence that names it.
"""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import AfterValidator

from parc.errors import ParcError
from parc.methods.base import Method, Needs, Queries, State
from parc.methods.data import TrainingData
from parc.models.engine import Engine
from parc.params import InGrid, OnlyInGrid, Params
from parc.storage.arrays import Arrays, json_as_array, json_in
from parc.tasks.base import Scores, Task
from parc.tasks.classification import softmax
from parc.tasks.kinds import WHOLE_TEXT_KINDS
from parc.tasks.multi_label import MultiLabel
from parc.text import by_label, name_key

SLOT = "{}"
BLOCK_PAIRS = 50_000  # that are tokenised at a time


def _with_slot(hypothesis: str) -> str:
    if SLOT not in hypothesis:
        raise ValueError(f"it needs {SLOT} where the label goes")
    return hypothesis


class NliParams(Params):
    nli_model: str = "mdeberta"
    """For nli: mdeberta, or the hub name or folder of any model that classifies pairs as entailment or not."""
    hypothesis: Annotated[str, AfterValidator(_with_slot)] = "This example is {}."
    """For nli: what a text must entail, with {} for a label's description, or else its name."""
    codebook: Annotated[bool, InGrid(default=False), OnlyInGrid()] = True
    """Whether auto and nli get the task's descriptions."""


class Nli(Method[NliParams]):
    Params = NliParams
    kinds = WHOLE_TEXT_KINDS

    def needs(self, params: NliParams) -> Needs:
        return Needs(pool="none", descriptions=params.codebook, classifier=params.nli_model)

    def check(self, task: Task, params: NliParams, engine: Engine) -> None:
        _entailment_of(engine, params.nli_model)
        if task.pair and isinstance(task, MultiLabel):
            raise ParcError("For pairs of texts, nli gives one label a row. Use probe or finetune.")

    def fit(self, task: Task, data: TrainingData, params: NliParams, engine: Engine) -> Arrays:
        meanings = list(by_label(data.descriptions, task.classes).values())
        if task.pair:
            return {"outputs": _outputs_of_each_class(task.classes, meanings, _names(engine, params.nli_model))}
        return {"hypotheses": json_as_array([params.hypothesis.replace(SLOT, meaning) for meaning in meanings])}

    def predict(
        self, task: Task, state: State, queries: Queries, sweep: Sequence[NliParams], engine: Engine
    ) -> list[Scores]:
        model = sweep[0].nli_model
        texts = queries.rows["text"].to_list()
        if task.pair:
            logits, shortened = _logits(engine, model, texts, queries.rows["text_b"].to_list())
            probabilities = softmax(logits) @ state.arrays["outputs"]
            return [Scores(probabilities / probabilities.sum(1, keepdims=True), shortened=shortened)]

        hypotheses = json_in(state.arrays["hypotheses"])
        premises = [text for text in texts for _ in hypotheses]
        logits, shortened = _logits(engine, model, premises, hypotheses * len(texts))
        entailment = _entailment_of(engine, model)
        evidence = logits[:, entailment]
        if isinstance(task, MultiLabel):  # each label by itself, against contradiction
            evidence = evidence - logits[:, _contradiction_of(engine, model)]
        by_text = len(texts), len(hypotheses)
        return [Scores(task.probabilities(evidence.reshape(by_text)), shortened=shortened.reshape(by_text).any(1))]


def _logits(engine: Engine, model: str, premises: list[str], hypotheses: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """With whether each pair fills the model's window."""
    tokenizer = engine.tokenizer(model)
    logits = []
    shortened: list[bool] = []
    for start in range(0, len(premises), BLOCK_PAIRS):
        block = slice(start, start + BLOCK_PAIRS)
        inputs = tokenizer.framed_pairs(premises[block], hypotheses[block], tokenizer.limit)
        logits.append(engine.classify(model, inputs))
        shortened += [len(tokens.ids) >= tokenizer.limit for tokens in inputs]
    return np.concatenate(logits), np.array(shortened)


def _names(engine: Engine, model: str) -> list[str]:
    """Of the model's outputs, in order."""
    names = engine.model(model).settings().get("id2label", {})
    return [_plain(names[number]) for number in sorted(names, key=int)]


def _entailment_of(engine: Engine, model: str) -> int:
    for at, name in enumerate(_names(engine, model)):
        if name.startswith("entail"):
            return at
    raise ParcError(f"{model} has no output named entailment in its id2label. Choose an NLI model, such as mdeberta.")


def _contradiction_of(engine: Engine, model: str) -> int:
    """Where none is named so, it is at the other end from entailment."""
    named = [at for at, name in enumerate(_names(engine, model)) if name.startswith("contradict")]
    if named:
        return named[0]
    return -1 if _entailment_of(engine, model) == 0 else 0


def _outputs_of_each_class(classes: Sequence[str], meanings: Sequence[str], outputs: Sequence[str]) -> np.ndarray:
    """0 and 1, [outputs, classes]. A class goes by its name or description, and not_entailment takes the rest."""
    names = [{_plain(name), _plain(meaning)} for name, meaning in zip(classes, meanings, strict=True)]
    marks = np.array([[output in its_names for its_names in names] for output in outputs])
    for at in np.flatnonzero(~marks.any(0)).tolist():
        rest = ~marks.any(1)
        if not (rest.any() and names[at] & {"not entailment", "non entailment"}):
            raise ParcError(
                f"The model answers {', '.join(outputs)}, and the label {classes[at]!r} is none of those. "
                "Rename it, give it one of them as its description, or use auto."
            )
        marks[:, at] = rest
    return marks.astype(np.float32)


def _plain(name: str) -> str:
    return name_key(name.replace("_", " ").replace("-", " "))
