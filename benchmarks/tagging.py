"""Finding entities, and training, beside transformers and OpenVINO. All run the whole of mBERT."""

import tempfile
from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl
import torch
lazy import transformers

from benchmarks.inputs import rows
from benchmarks.scorers import compiled_by_openvino
from benchmarks.timing import Timing, Work, show, timed
from parc import Tagger
from parc.datasets.words.sentences import sentences_in
from parc.device_check.peers import in_sorted_batches, padding_mask
from parc.methods.words.fitting import finetune
from parc.models.engine import Engine
from parc.models.hardware import cpu_has_bf16
from parc.models.hub import resolve
from parc.models.words import subwords_of
from parc.tasks.words.entities import Entities
from parc.training.config import WordConfig

SENTENCES = 200
TRAINING_SENTENCES = 320
TASK = Entities(["LOC", "ORG", "PER"])
CONFIG = WordConfig(epochs=5, freeze=6)


def news() -> pl.DataFrame:
    return rows("ner-dev", "test", ["ha", "sw", "wo", "yo"], SENTENCES)


def pool() -> pl.DataFrame:
    return rows("ner", "pool", ["en"], TRAINING_SENTENCES)


def peer(dtype: torch.dtype = torch.float32) -> tuple[Any, Any]:
    folder = resolve("mbert").folder
    names = dict(enumerate(TASK.outputs))
    network = transformers.AutoModelForTokenClassification.from_pretrained(folder, id2label=names, dtype=dtype)
    return network, transformers.AutoTokenizer.from_pretrained(folder)


def our_tagging() -> Work:
    """From raw text to entities. How well a model is trained does not change its speed."""
    examples = sentences_in(pool().filter(pl.col("label").str.contains("B-"))[:16])
    tagger = Tagger("entities", "finetune", model="mbert", freeze=11, epochs=1, cache=False)
    tagger.fit([one.words for one in examples], [one.tags for one in examples])
    texts = news()["text"].to_list()
    tagger.predict(texts[:8])
    return lambda: len(tagger.predict(texts))


def pipeline(dtype: torch.dtype, batch_size: int) -> Work:
    network, tokenizer = peer(dtype)
    network.classifier.bias.data[0] = 10  # few entities, as with a trained model
    find = transformers.pipeline("token-classification", network, tokenizer=tokenizer, aggregation_strategy="first")
    texts = sorted(news()["text"], key=len)
    find(texts[:8])
    return lambda: len(find(texts, batch_size=batch_size))


class TokenLogits(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.network = peer()[0].eval()

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.network(ids, padding_mask(ids, self.network.config.pad_token_id, torch.float32)).logits


def openvino(hint: str, batch_size: int) -> Work:
    """It is given token ids, and stops at the logits."""
    logits_of = compiled_by_openvino(TokenLogits(), hint)
    sentences = subwords_of([one.words for one in sentences_in(news())], Engine(None).tokenizer("mbert"))
    windows = [window for sentence in sentences for window in sentence.windows]

    def run(batches: Iterable[np.ndarray]) -> np.ndarray:
        return np.concatenate([logits[:, 0] for logits in logits_of(batches)])

    in_sorted_batches(windows[:8], batch_size, 0, run)
    return lambda: len(in_sorted_batches(windows, batch_size, 0, run))


def our_training() -> Work:
    import parc.training.word_supervised  # noqa: F401

    engine = Engine(None)
    engine.tokenizer("mbert")
    sentences = pool()
    return lambda: len(finetune(TASK, sentences, "mbert", CONFIG, engine))


def trainer() -> Work:
    network, tokenizer = peer()
    for part in (network.bert.embeddings, *network.bert.encoder.layer[: CONFIG.freeze]):
        part.requires_grad_(False)
    sentences = sentences_in(pool())

    def example(words: list[str], tags: list[str]) -> dict[str, Any]:
        inputs = tokenizer(words, is_split_into_words=True, truncation=True)
        labels = [-100] * len(inputs["input_ids"])
        for word, tag in enumerate(tags):
            if span := inputs.word_to_tokens(word):
                labels[span.start] = TASK.outputs.index(tag)
        return {**inputs, "labels": labels}

    def work() -> None:
        with tempfile.TemporaryDirectory() as output:
            arguments = transformers.TrainingArguments(
                output,
                num_train_epochs=CONFIG.epochs,
                per_device_train_batch_size=CONFIG.batch,
                bf16=cpu_has_bf16(),
                use_cpu=True,
                save_strategy="no",
                report_to=[],
                disable_tqdm=True,
            )
            examples = [example(list(one.words), list(one.tags or [])) for one in sentences]
            run = transformers.Trainer(
                network, arguments, transformers.DataCollatorForTokenClassification(tokenizer), examples
            )
            run.remove_callback(transformers.PrinterCallback)
            run.train()

    return work


def fastest(timings: Iterable[Timing]) -> Timing:
    return min(timings, key=lambda timing: timing.seconds)


def run() -> None:
    dtypes = [torch.float32, torch.bfloat16] if cpu_has_bf16() else [torch.float32]
    timings = {
        "parc": timed(our_tagging, repeats=2),
        "OpenVINO": fastest(timed(openvino, *mode, repeats=2) for mode in (("THROUGHPUT", 4), ("LATENCY", 16))),
    }
    for dtype in dtypes:
        timings[f"pipeline, {dtype}"] = fastest(timed(pipeline, dtype, size) for size in (1, 8, 32))
    show(f"Tagging {SENTENCES} sentences of news", SENTENCES, timings)
    title = f"{CONFIG.epochs} epochs on {TRAINING_SENTENCES} sentences"
    show(title, CONFIG.epochs, {"parc": timed(our_training), "Trainer": timed(trainer)})
