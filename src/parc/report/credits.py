"""What each method is, and which models and settings are its own."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl

from parc.report.language_names import name_and_code
from parc.report.results import ExperimentResults
from parc.report.table import Entry, ReportTable

WHOLE_TEXT_METHODS = {
    "majority": "Always gives the pool's commonest answer.",
    "vote": "Gives the commonest label of the k nearest pool rows.",
    "direct": "Prompts a masked language model with the text alone.",
    "random": "PARC, with k random pool rows in place of the nearest.",
    "neighbour-finetune": "For each text, trains the model on its k nearest pool rows, and then prompts it.",
    "parc-labeled": "PARC: a prompt for each of the k nearest pool rows, with that row and its label as the context.",
    "parc-unlabeled": "PARC, with the model's own prediction in place of each pool row's label.",
    "conc-labeled": "One prompt, with all k nearest pool rows and their labels as the context.",
    "conc-unlabeled": "One prompt, with all k nearest pool rows and the model's own predictions for them.",
    "finetune": "Fine-tunes the model on the pool.",
    "finetune-projected": "Fine-tunes on the pool and its translations, which take the pool's labels.",
    "finetune-self-trained": "Fine-tunes on the pool, and on target-language text that the model labelled itself.",
    "finetune-switched": "Fine-tunes on the pool, with some words translated by a dictionary.",
    "feature-based": "Trains an LSTM on the pool, over the model's frozen layers.",
    "feature-based-mapped": "The same LSTM, with each of those layers rotated onto the source's by a bitext.",
    "probe": "A logistic regression on the embeddings of the pool.",
    "nli": "Asks a model for natural language inference whether the text entails each label. It uses no pool.",
    "auto": "The default with a labelled pool: linear classifiers on sentence embeddings, and NLI models for pairs.",
    "auto-unlabeled": "Matches sentence embeddings to the labels' descriptions. It sees none of the pool's labels.",
}
WORD_METHODS = WHOLE_TEXT_METHODS | {
    "vote": "Gives each word the commonest tag of its k nearest words in the pool.",
    "finetune-projected": "Fine-tunes on the pool, and on tags carried over to translations by word alignment.",
    "finetune-interpolated": "Mixes the weights of two taggers: one of the source, and one of both languages.",
    "auto": "The default tagger: fine-tunes an encoder's middle layers on the pool, and then on any help.",
}
USERS_METHOD = "A method of the experiment's author."


def in_words(names: Sequence[str]) -> str:
    """`a, b and c`"""
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def method_tables(results: ExperimentResults) -> Iterator[ReportTable]:
    models: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for series in results.series.to_dicts():
        meanings = WORD_METHODS if series["task"] in results.on_words else WHOLE_TEXT_METHODS
        meaning = meanings.get(series["method"], USERS_METHOD)
        models[series["method"], meaning] |= dict.fromkeys(results.models_of(series["series"]))
    rows: list[list[Entry]] = [[*method, ", ".join(used) or "none"] for method, used in models.items()]
    if rows:
        note = "The models are all that any of a method's settings ran. Provenance has their full names and revisions."
        yield ReportTable("methods", "Methods and their models", note, ["method", "what it does", "models"], rows)


def few_targets_note(results: ExperimentResults, task: str) -> str:
    """Empty, unless the means leave out most languages, as they do if one setting ran on only a few."""
    count = results.cells.filter(task=task)["language"].n_unique()
    targets = results.targets(task)
    if count <= 2 * len(targets):
        return ""
    names = ", ".join(map(name_and_code, targets))
    return f"For {task}, means are over only {len(targets)} of the {count} languages: {names}."


def settings_note(results: ExperimentResults, tasks: Sequence[str]) -> str:
    """What the series' names leave out, said only of the methods that have it."""
    sentences = []
    for task in tasks:
        methods = defaultdict(list)
        for (method,), series in results.series.filter(task=task).group_by("method", maintain_order=True):
            if settings := _unsaid(results, task, series):
                methods[settings].append(str(method))
        clauses = "; ".join(f"{in_words(names)} with {settings}" for settings, names in methods.items())
        if clauses:
            sentences.append(f"{task} runs {clauses}.")
    return f"Unless a name says otherwise, {' '.join(sentences)}" if sentences else ""


def _unsaid(results: ExperimentResults, task: str, series: pl.DataFrame) -> str:
    """Of one method's series. Only some may have a setting, as only those that train have a learning rate."""
    usual = {axis: value for axis, value in results.usual[task].items() if value in series[axis].to_list()}
    of_all = {axis: value for axis, value in usual.items() if value is None or not series[axis].has_nulls()}
    of_some = results.describe({axis: value for axis, value in usual.items() if axis not in of_all})
    built_in = [model for one in series.to_dicts() for model in _built_in_models(results, one)]
    settings = [*dict.fromkeys(built_in), *results.describe(of_all)]
    if of_some:
        settings.append(f"and where they apply {', '.join(of_some)}")
    return ", ".join(settings)


def _built_in_models(results: ExperimentResults, series: dict[str, Any]) -> list[str]:
    """Those that no setting names, such as the two encoders of `auto`."""
    named = results.with_short_names({axis: series[axis] for axis in results.settings})
    return [model for model in results.models_of(series["series"]) if model not in named.values()]
