"""The settings of a prompt."""

from typing import Annotated, Literal

from parc.errors import ParcError
from parc.models.engine import Engine
from parc.models.hub import require_head
from parc.params import InGrid, ModelParams, NoAxis, Params
from parc.prompts.pattern import default_pattern, takes_pairs
from parc.prompts.prompter import Prompter
from parc.tasks.base import Task, check_labels
from parc.text import by_label
from parc.training.config import TrainingConfig


class PatternParams(ModelParams, TrainingConfig):
    pattern: Annotated[str | None, InGrid("patterns")] = None
    """For prompts; '{text} Topic: {mask}' by default."""
    verbalizer: Annotated[dict[str, str], NoAxis()] = {}
    """A label's word in a prompt, as LABEL=WORD; repeat it. By default its name."""
    layout: Literal["plain", "authors"] = "plain"
    """Where a prompt's special tokens go."""

    def prompter(self, task: Task, engine: Engine, model: str | None = None, queries: str = "") -> Prompter:
        """`model` takes the place of the pretrained one."""
        template = self.pattern or default_pattern(task.pair)
        if takes_pairs(template) != task.pair:
            remedy = "Add {text_b} to it" if task.pair else "Give the second text (--text-b-column), or drop {text_b}"
            raise ParcError(f"The pattern {template!r} does not fit the rows' number of texts. {remedy}.")
        check_labels(task, self.verbalizer)
        engine.once("has a head", self.model, lambda: require_head(engine.model(self.model)))
        words = by_label(self.verbalizer, task.classes)
        return Prompter(engine, model or self.model, template, words, self.layout, queries)


class PromptParams(PatternParams):
    weights: Literal["pretrained", "finetuned"] = "pretrained"
    """Whether the masked LM is first fine-tuned on the pool, through the pattern."""

    def unused(self) -> set[str]:
        unused = super().unused() - {"model"}
        return unused if self.weights == "finetuned" else unused | set(TrainingConfig.model_fields)


class BagParams(Params):
    bor: Literal["sum", "vote"] = "sum"
    """How k prompts combine: the sum of their probabilities, or their majority vote."""
