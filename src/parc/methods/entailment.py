"""What an NLI model says of pairs of texts, and what its outputs are called."""

from collections.abc import Sequence

import numpy as np

from parc.errors import ParcError
from parc.models.engine import Engine
from parc.text import name_key

BLOCK_PAIRS = 50_000  # that are tokenised at a time


def nli_logits(engine: Engine, model: str, premises: list[str], hypotheses: list[str]) -> tuple[np.ndarray, np.ndarray]:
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


def output_names(engine: Engine, model: str) -> list[str]:
    """In order."""
    names = engine.model(model).settings().get("id2label", {})
    return [_plain(names[number]) for number in sorted(names, key=int)]


def entailment_of(engine: Engine, model: str) -> int:
    for at, name in enumerate(output_names(engine, model)):
        if name.startswith("entail"):
            return at
    raise ParcError(f"{model} has no output named entailment in its id2label. Choose an NLI model, such as mdeberta.")


def contradiction_of(engine: Engine, model: str) -> int:
    """Where none is named so, it is at the other end from entailment."""
    named = [at for at, name in enumerate(output_names(engine, model)) if name.startswith("contradict")]
    if named:
        return named[0]
    return -1 if entailment_of(engine, model) == 0 else 0


def outputs_of_each_class(classes: Sequence[str], meanings: Sequence[str], outputs: Sequence[str]) -> np.ndarray:
    """0 and 1, [outputs, classes]. A class goes by its name or description, and not_entailment takes the rest."""
    names = [{_plain(name), _plain(meaning)} for name, meaning in zip(classes, meanings, strict=True)]
    marks = np.array([[output in its_names for its_names in names] for output in outputs])
    for at in np.flatnonzero(~marks.any(0)).tolist():
        if names[at] & {"not entailment", "non entailment"}:
            marks[:, at] = ~marks.any(1)
    return marks.astype(np.float32)


def _plain(name: str) -> str:
    return name_key(name.replace("_", " ").replace("-", " "))
