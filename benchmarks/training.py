"""Three epochs of mBERT on SIB-200 with six blocks frozen, against transformers' Trainer. No loading is timed."""

import tempfile
from typing import Any

import numpy as np
import polars as pl

from benchmarks.inputs import rows
from benchmarks.timing import Work, show, timed
from parc.estimators.fitted import FittedMethod
from parc.methods.data import TrainingData
from parc.methods.finetune.fitting import LONGEST
from parc.methods.finetune.presets import FinetuneParams
from parc.methods.finetune.transforms import split_pool
from parc.methods.registry import method_named
from parc.models.engine import Engine
from parc.tasks.classification import Classification

PARAMS = FinetuneParams(model="mbert", freeze=6, epochs=3, batch=16)


def material() -> tuple[Classification, TrainingData, pl.DataFrame]:
    pool = rows("sib200", "pool", ["eng_Latn"], 701)
    task = Classification(sorted(pool["label"].unique()))
    return task, TrainingData(pool), rows("sib200", "test", ["eng_Latn"], 204)


def ours(seed: int = 0) -> Work:
    import parc.training.supervised  # noqa: F401

    task, data, test = material()
    engine = Engine(None)
    engine.tokenizer("mbert")
    params = PARAMS.model_copy(update={"seed": seed})

    def work() -> float:
        fitted = FittedMethod.fit(method_named("finetune"), task, data, params, engine)
        return float((fitted.predict(test)["prediction"] == test["label"]).to_numpy().mean())

    return work


def trainer(bf16: bool, seed: int = 0) -> Work:
    import transformers

    task, data, test = material()
    folder = Engine(None).model("mbert").folder
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    transformers.set_seed(seed)
    network = transformers.AutoModelForSequenceClassification.from_pretrained(folder, num_labels=len(task.classes))
    for part in (network.bert.embeddings, *network.bert.encoder.layer[: PARAMS.freeze]):
        part.requires_grad_(False)

    def examples(table: pl.DataFrame) -> list[dict[str, Any]]:
        pairs = zip(table["text"], task.targets(table).tolist(), strict=True)
        return [{**tokenizer(text, truncation=True, max_length=LONGEST), "label": at} for text, at in pairs]

    def work() -> float:
        with tempfile.TemporaryDirectory() as output:
            arguments = transformers.TrainingArguments(
                output,
                num_train_epochs=PARAMS.epochs,
                per_device_train_batch_size=PARAMS.batch,
                learning_rate=PARAMS.rate,
                warmup_steps=0.1,
                weight_decay=0.01,
                bf16=bf16,
                seed=seed,
                use_cpu=Engine(None).hardware.kind == "cpu",
                save_strategy="no",
                report_to=[],
                disable_tqdm=True,
            )
            train_rows = examples(split_pool(data, None).pool)
            run = transformers.Trainer(network, arguments, train_dataset=train_rows, processing_class=tokenizer)
            run.remove_callback(transformers.PrinterCallback)
            run.train()
            found = run.predict(examples(test))
        return float(np.mean(found.predictions.argmax(1) == found.label_ids))

    return work


def run() -> None:
    timings = {"parc": timed(ours), "Trainer, fp32": timed(trainer, False), "Trainer, bf16": timed(trainer, True)}
    title = "Fine-tuning on 631 rows, and predicting 204"
    show(title, PARAMS.epochs, timings, "parc", lambda accuracy, _: f"accuracy {accuracy:.1%}")
