"""Classifiers that release 0.1.0 saved, which are format 1, in the terms of the present format."""

from typing import Any

import polars as pl

from parc.alignment.procrustes import is_fitted
from parc.datasets.rows import make_rows
from parc.formats.table import as_text
from parc.methods.linear.auto import NO_MODEL
from parc.methods.linear.space import JOINED
from parc.storage.arrays import Arrays
from parc.text import label_key, name_key

SETTINGS = ("model", "retriever", "k", "pattern", "freeze", "epochs", "seed")


def has_classes_in_order(manifest: dict[str, Any]) -> bool:
    """Format 1's digest leaves the manifest out. But its classes are their values' names, in those values' order."""
    classes = manifest["settings"]["classes"]
    values = manifest["values"]
    if [label_key(as_text(value) or "") for value in values] != list(map(label_key, classes)):
        return False
    keys = [(True, value.strip()) if isinstance(value, str) else (False, value) for value in values]
    return keys == sorted(keys) or classes == sorted(classes)


def migrate_settings(old: dict[str, Any], arrays: Arrays) -> dict[str, Any]:
    params = {name: old[name] for name in SETTINGS if old[name] is not None}
    if old["method"] in ("auto", "auto-unlabeled") and old["retriever"] in JOINED:
        del params["retriever"]  # either name stood for the two together
    if old["method"] == "auto" and old["pair"]:
        params |= {"of_pairs": True, "nli_model": NO_MODEL}
    if is_fitted(arrays):
        params["alignment"] = "procrustes"
    if old["words"]:
        # Every class gets its word here, since 1 and 1.0 could be two classes, with a word for only one of them.
        words = {name_key(label): word for label, word in old["words"].items()}
        params["verbalizer"] = {label: words.get(name_key(label), label) for label in old["classes"]}
    kept = {name: old[name] for name in ("method", "classes", "pair", "descriptions")}
    return kept | {"prefix": None, "params": params}


def migrate_pool(old: pl.DataFrame) -> pl.DataFrame:
    """With its texts normalised, as queries now are. Every row keeps its place, which the arrays refer to."""
    text_b = old["text_b"] if old["text_b"].count() else None
    rows = make_rows(old["text"].to_list(), text_b=text_b, label=old["label"], id=old["id"])
    # Normalisation leaves nothing of a text of invisible characters.
    return rows.with_columns(text=pl.coalesce("text", old["text"]), text_b=pl.coalesce("text_b", old["text_b"]))
