"""Prompts a second: AG News prompts with one context each, with the model loaded and no cache."""

from benchmarks import scorers
from benchmarks.inputs import rows
from benchmarks.scorers import scoring
from benchmarks.timing import show, timed
from parc.device_check.peers import Words, products_alone
from parc.models.engine import Engine
from parc.models.hardware import detect
from parc.models.tokenizer import Tokens
from parc.prompts.prompter import Prompter, texts_of

PROMPTS, BATCH, REPEATS = 96, 4, 3
PATTERN, WORDS = "{text} {mask}", {"business": "Business", "sports": "Sports", "tech": "Tech", "world": "World"}


def news_prompts(model: str, count: int) -> tuple[list[Tokens], tuple[str, Words, int]]:
    """The prompts, and a scorer's first arguments."""
    queries = texts_of(rows("ag_news", "test", ["af", "sw", "te", "ur"], count))
    pool, prompter = texts_of(rows("ag_news", "pool", ["en"], count)), Prompter(Engine(None), model, PATTERN, WORDS)
    prompts, _ = prompter.prompts(queries, [(row, [(row, row % 4)]) for row in range(count)], pool)
    return prompts, (model, prompter.builder.label_ids, prompter.builder.mask)


def run() -> None:
    half = detect().precision
    for model in ("mbert", "xlmr"):
        prompts, given = news_prompts(model, PROMPTS)
        tokens = sum(len(prompt.ids) for prompt in prompts)
        timings = {
            f"parc, {half}": timed(scoring, scorers.ours, prompts, *given, half, repeats=REPEATS),
            f"matrix products alone, {half}": timed(products_alone, tokens, detect(), repeats=REPEATS),
        }
        for hint, size in (("THROUGHPUT", 1), ("LATENCY", BATCH)):
            name = f"OpenVINO bf16, {hint.lower()}, batch {size}"
            timings[name] = timed(scoring, scorers.openvino, prompts, *given, hint, size, repeats=REPEATS)
        for one in dict.fromkeys([half, "fp32"]):
            timings[f"transformers, {one}"] = timed(scoring, scorers.transformers_loop, prompts, *given, one, BATCH)
        title = f"Scoring with {model}: {PROMPTS} prompts of {tokens / PROMPTS:.0f} tokens"
        show(title, PROMPTS, timings, "transformers, fp32")
