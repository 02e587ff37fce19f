"""Three epochs of mBERT on SIB-200 with six blocks frozen, against transformers' Trainer. No loading is timed."""

import tempfile
from typing import Any

import numpy as np
import polars as pl

from benchmarks.inputs import rows
from benchmarks.timing import Work, show, timed
from parc.methods import finetune
from parc.methods.lesson import Lesson
from parc.methods.problem import Pool
from parc.models.engine import Engine
from parc.training.config import TrainingConfig

REGIME = TrainingConfig(freeze=6, epochs=3, batch=16)


def material() -> tuple[Lesson, pl.DataFrame]:
    pool = rows("sib200", "pool", ["eng_Latn"], 701)
    lesson = Lesson(Pool(pool, sorted(pool["label"].unique())), [], None, False, "mbert", REGIME)
    return lesson, rows("sib200", "test", ["eng_Latn"], 204)


def ours() -> Work:
    import parc.training.supervised  # noqa: F401

    (lesson, test), engine = material(), Engine(None)
    engine.tokenizer("mbert")

    def work() -> float:
        answer = finetune.predict(engine, lesson, finetune.fit(engine, lesson), test)
        return float(np.mean(answer.choices == Pool(test, lesson.pool.classes).labels))

    return work


def trainer(bf16: bool) -> Work:
    import transformers

    (lesson, test), folder = material(), Engine(None).model("mbert").folder
    classes, tokenizer = lesson.pool.classes, transformers.AutoTokenizer.from_pretrained(folder)
    transformers.set_seed(0)
    network = transformers.AutoModelForSequenceClassification.from_pretrained(folder, num_labels=len(classes))
    for part in (network.bert.embeddings, *network.bert.encoder.layer[: REGIME.freeze]):
        part.requires_grad_(False)

    def examples(table: pl.DataFrame) -> list[dict[str, Any]]:
        pairs = zip(table["text"], Pool(table, classes).labels.tolist(), strict=True)
        return [{**tokenizer(text, truncation=True, max_length=finetune.LONGEST), "label": at} for text, at in pairs]

    def work() -> float:
        with tempfile.TemporaryDirectory() as output:
            arguments = transformers.TrainingArguments(
                output,
                num_train_epochs=REGIME.epochs,
                per_device_train_batch_size=REGIME.batch,
                learning_rate=REGIME.rate,
                warmup_steps=0.1,
                weight_decay=0.01,
                bf16=bf16,
                use_cpu=Engine(None).hardware.kind == "cpu",
                save_strategy="no",
                report_to=[],
                disable_tqdm=True,
            )
            taught = examples(finetune.split(lesson)[0])
            run = transformers.Trainer(network, arguments, train_dataset=taught, processing_class=tokenizer)
            run.remove_callback(transformers.PrinterCallback)
            run.train()
            found = run.predict(examples(test))
        return float(np.mean(found.predictions.argmax(1) == found.label_ids))

    return work


def run() -> None:
    timings = {"parc": timed(ours), "Trainer, fp32": timed(trainer, False), "Trainer, bf16": timed(trainer, True)}
    title = "Fine-tuning on 631 rows, and predicting 204"
    show(title, REGIME.epochs, timings, "parc", lambda accuracy, _: f"accuracy {accuracy:.1%}")
