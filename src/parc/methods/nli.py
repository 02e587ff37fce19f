"""`nli`: a model that was trained for natural language inference, as it comes.

It judges a pair. It labels a single text by asking, for each label, whether the text entails a sentence that names it.
"""

from collections.abc import Sequence
from typing import Annotated

from pydantic import AfterValidator

from parc.errors import ParcError
from parc.methods.base import Method, Needs, Queries, State
from parc.methods.data import TrainingData
from parc.methods.entailment import (
    contradiction_of,
    entailment_of,
    nli_logits,
    output_names,
    outputs_of_each_class,
)
from parc.models.engine import Engine
from parc.params import CodebookParams
from parc.storage.arrays import Arrays, json_as_array, json_in
from parc.tasks.base import Scores, Task
from parc.tasks.classification import softmax
from parc.tasks.kinds import WHOLE_TEXT_KINDS
from parc.tasks.multi_label import MultiLabel
from parc.text import by_label

SLOT = "{}"


def _with_slot(hypothesis: str) -> str:
    if SLOT not in hypothesis:
        raise ValueError(f"it needs {SLOT} where the label goes")
    return hypothesis


class NliParams(CodebookParams):
    nli_model: str = "mdeberta"
    """A model that tells entailment. nli's default is mdeberta. auto on pairs has two by default, and takes none."""
    hypothesis: Annotated[str, AfterValidator(_with_slot)] = "This example is {}."
    """For nli: what a text must entail, with {} for a label's description, or else its name."""


class Nli(Method[NliParams]):
    Params = NliParams
    kinds = WHOLE_TEXT_KINDS

    def needs(self, params: NliParams) -> Needs:
        return Needs(pool="none", descriptions=params.codebook, classifiers=(params.nli_model,))

    def check(self, task: Task, params: NliParams, engine: Engine) -> None:
        entailment_of(engine, params.nli_model)
        if task.pair and isinstance(task, MultiLabel):
            raise ParcError("For pairs of texts, nli gives one label a row. Use probe or finetune.")

    def fit(self, task: Task, data: TrainingData, params: NliParams, engine: Engine) -> Arrays:
        meanings = list(by_label(data.descriptions, task.classes).values())
        if task.pair:
            outputs = output_names(engine, params.nli_model)
            marks = outputs_of_each_class(task.classes, meanings, outputs)
            if not marks.any(0).all():
                label = task.classes[int(marks.any(0).argmin())]
                raise ParcError(
                    f"The model answers {', '.join(outputs)}, and the label {label!r} is none of those. "
                    "Rename it, give it one of them as its description, or use auto."
                )
            return {"outputs": marks}
        return {"hypotheses": json_as_array([params.hypothesis.replace(SLOT, meaning) for meaning in meanings])}

    def predict(
        self, task: Task, state: State, queries: Queries, sweep: Sequence[NliParams], engine: Engine
    ) -> list[Scores]:
        model = sweep[0].nli_model
        texts = queries.rows["text"].to_list()
        if task.pair:
            logits, shortened = nli_logits(engine, model, texts, queries.rows["text_b"].to_list())
            probabilities = softmax(logits) @ state.arrays["outputs"]
            return [Scores(probabilities / probabilities.sum(1, keepdims=True), shortened=shortened)]

        hypotheses = json_in(state.arrays["hypotheses"])
        premises = [text for text in texts for _ in hypotheses]
        logits, shortened = nli_logits(engine, model, premises, hypotheses * len(texts))
        entailment = entailment_of(engine, model)
        evidence = logits[:, entailment]
        if isinstance(task, MultiLabel):  # each label by itself, against contradiction
            evidence = evidence - logits[:, contradiction_of(engine, model)]
        by_text = len(texts), len(hypotheses)
        return [Scores(task.probabilities(evidence.reshape(by_text)), shortened=shortened.reshape(by_text).any(1))]
