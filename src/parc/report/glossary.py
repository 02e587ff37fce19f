"""The terms that a report uses, for a reader who knows neither PARC nor this experiment."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from parc.report.language_names import name_and_code
from parc.report.results import CODEBOOK, ExperimentResults

ALWAYS = {
    "PARC": "The program that made this page. It is named after the method of Nie et al. (2023), “Cross-Lingual "
    "Retrieval Augmented Prompt for Low-Resource Languages”, which this page calls “the paper”.",
    "setting": "A method with one choice of its options. Its name has those that set it apart from the others.",
    "pool": "The rows that a method learns or retrieves from. Their language is the source: “en pool” is in English.",
    "target languages": "Those that a mean is over, each with the same weight. English, the source and languages that "
    "only some settings ran on are left out, unless that would leave none.",
    "95% interval": "How far a score could move on another sample of test rows of the same size.",
    "p": "The chance of a difference at least this large, if the two settings were equally good. Below 0.05, this "
    "page calls it significant. No p is corrected for the number of comparisons.",
}
# By the axis that brings a term in.
OF_AXES = {
    "k": ("k", "How many pool rows are retrieved for each text."),
    "retriever": ("retriever", "The model that embeds texts, to find the nearest. “pooling” is the prompted model."),
    "pattern": ("pattern", "A prompt's template. The model fills its mask with a label's word."),
    "layout": ("layout", "Where a prompt has its special tokens: “plain”, or as the program of PARC's authors has."),
    "bor": ("BoR", "Bag of Retrieval: the k prompts' probabilities are summed, or their predictions vote."),
    "freeze": ("freeze", "How many of the model's lowest layers are not trained."),
    "examples": ("examples", "How many pool rows a method trains on."),
    "seed": ("seed", "Sets a run's random choices. Scores are averaged over seeds, which add no rows."),
    "silver": ("with sw, …", "The languages whose translated pools or dictionaries are also learnt from."),
    "adapt": ("help", "Data in the target language: a dictionary, a bitext (translated sentences) or checked rows."),
    "shots": ("checked rows", "Labelled rows in the target language that a method is given."),
    CODEBOOK: ("codebook", "A description of each label."),
}
OF_VALUES = {
    ("alignment", "procrustes"): "Embeddings are rotated onto the pool's before retrieval, by a bitext.",
    ("weights", "finetuned"): "The masked language model is trained on the pool before it is prompted.",
}
OF_WHOLE_TEXTS = {
    "macro F1": "The mean of each label's F1, which balances its precision and its recall.",
    "calibration error": "The mean gap between a method's confidence and how often it is right, in ten bins.",
}


def glossary(results: ExperimentResults, config: dict[str, Any]) -> dict[str, str]:
    series = results.series
    if series.is_empty():
        return {}
    terms = dict(ALWAYS)
    runs = results.predictions.runs
    settings = runs.select("series", "seed").join(series, on="series")
    terms |= dict(term for axis, term in OF_AXES.items() if axis in settings.columns and settings[axis].count())
    terms |= {value: meaning for (axis, value), meaning in OF_VALUES.items() if value in series[axis]}
    if set(results.tasks) - set(results.on_words):
        terms |= OF_WHOLE_TEXTS
    terms |= dict(_patterns(results, config))
    codes = [*runs["language"].unique(maintain_order=True), *series["source"].drop_nulls()]
    terms["languages"] = ", ".join(map(name_and_code, dict.fromkeys(codes))) + "."
    return terms


def _patterns(results: ExperimentResults, config: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for task, name in results.series["task", "pattern"].drop_nulls().unique().sort(pl.all()).rows():
        if pattern := config["tasks"].get(task, {}).get("patterns", {}).get(name):
            template = pattern["template"] if isinstance(pattern, dict) else pattern
            yield f"{name}, in {task}", f"The pattern “{template}”"
