"""What checked rows are worth to `auto`, beside adding them to its pool, and beside SetFit on the same rows."""

import numpy as np
import polars as pl
import torch
from datasets import Dataset
from setfit import SetFitModel, Trainer, TrainingArguments
from transformers import PrinterCallback, set_seed

from benchmarks.inputs import english_pool, public_rows, scratch
from parc.estimators.fitted import FittedMethod
from parc.methods.adaptation.params import AdaptationParams
from parc.methods.data import TrainingData
from parc.methods.leaks import apart_from
from parc.methods.registry import method_named
from parc.models.engine import Engine
from parc.models.hardware import cpu_has_bf16
from parc.models.hub import resolve
from parc.storage.files import digest, read_json, write_text
from parc.storage.places import user_cache
from parc.tasks.classification import Classification

LANGUAGES = {"afrisenti": ["ig", "rw", "ts", "yo"], "masakhanews": ["ig", "lg", "rn", "ti"]}
SHOTS = {"afrisenti": [30, 100, 300], "masakhanews": [30, 100]}  # the news has under 200 rows to draw from
TEST_ROWS = 500  # a language, at most
SETFIT_STEPS = 100  # of 16 pairs


def accuracy(predictions: object, test: pl.DataFrame) -> float:
    return 100 * float(np.mean(np.asarray(predictions) == test["label"].to_numpy()))


def ours(name: str, data: TrainingData, test: pl.DataFrame, engine: Engine) -> float:
    method = method_named(name)
    task = Classification(sorted(data.pool["label"].unique()))
    return accuracy(FittedMethod.fit(method, task, data, method.Params(), engine).predict(test)["prediction"], test)


def setfit(rows: pl.DataFrame, test: pl.DataFrame, steps: int = SETFIT_STEPS) -> float:
    """Each figure takes minutes, and so is kept for a run that is interrupted."""
    key = digest([rows["text", "label"].rows(), test["text"].to_list(), steps])
    kept = user_cache() / "benchmarks" / f"setfit-{key}.json"
    if not kept.exists():
        write_text(kept, str(accuracy(_setfit_predictions(rows, test, steps), test)))
    return read_json(kept)


def _setfit_predictions(rows: pl.DataFrame, test: pl.DataFrame, steps: int) -> object:
    set_seed(0)
    model = SetFitModel.from_pretrained(str(resolve("labse").folder))
    model.model_body[0].auto_model.embeddings.word_embeddings.requires_grad_(False)  # 385 million weights
    with scratch() as folder:
        arguments = TrainingArguments(
            str(folder), max_steps=steps, save_strategy="no", report_to="none", show_progress_bar=False
        )
        trainer = Trainer(model, arguments, Dataset.from_dict(rows["text", "label"].to_dict(as_series=False)))
        trainer.remove_callback(PrinterCallback)
        model.model_body.forward = torch.autocast("cpu", enabled=cpu_has_bf16())(model.model_body.forward)
        trainer.train()
    return model.predict(test["text"].to_list())


def run() -> None:
    engine = Engine(user_cache())
    for dataset, languages in LANGUAGES.items():
        pool = english_pool(dataset)
        print(f"\n{dataset}: accuracy, as the mean of {', '.join(languages)}")
        print(f"  {'rows':>6}{'auto, checked':>15}{'auto, in pool':>15}{'probe':>8}{'SetFit':>8}")
        for shots in SHOTS[dataset]:
            figures = []
            for language in languages:
                test = public_rows(dataset, "test", [language], TEST_ROWS)
                labelled = apart_from(public_rows(dataset, "pool", [language]), [test], "labelled")
                checked = AdaptationParams(shots=shots).draw_from(TrainingData(pool, checked=labelled))
                in_pool = TrainingData(checked.all_rows)
                figures.append(
                    [
                        ours("auto", checked, test, engine),
                        ours("auto", in_pool, test, engine),
                        ours("probe", in_pool, test, engine),
                        setfit(checked.all_rows, test),
                    ]
                )
            print("  {:6}{:15.1f}{:15.1f}{:8.1f}{:8.1f}".format(shots, *np.mean(figures, 0)), flush=True)
