"""Accuracy on MasakhaNEWS's dev articles, from the encoders' first window alone, and read on in two ways."""

from pathlib import Path
from unittest.mock import patch

import polars as pl

from benchmarks.inputs import MIRROR, descriptions_of, english_pool
from parc import Classifier
from parc.methods.linear import long_texts
from parc.splitting import split

LANGUAGES = ["ibo", "lug", "run", "tir"]


def later_windows(text: str) -> list[str]:
    """In place of single sentences, as many as the encoders read at once."""
    return split(text[: long_texts.MOST_CHARACTERS], long_texts.WINDOW_BYTES, lambda piece: len(piece.encode()))[1:]


WAYS = {"first window": lambda text: [], "by windows": later_windows, "by sentences": long_texts.later_sentences}


def articles(language: str) -> pl.DataFrame:
    table = pl.read_csv(Path(MIRROR or "", f"masakhanews/{language}/dev.tsv"), separator="\t", infer_schema=False)
    return table.filter(pl.col("category").is_in(list(descriptions_of("masakhanews")))).drop_nulls("text")


def run() -> None:
    if not MIRROR:
        print("\nlong_texts needs --mirror.")
        return
    test = pl.concat(map(articles, LANGUAGES))
    headlines = english_pool("masakhanews-dev")
    english = articles("eng")
    classifiers = {
        "the codebook": lambda: Classifier(labels=descriptions_of("masakhanews")).fit(),
        "a pool of headlines": lambda: Classifier().fit(headlines["text"], headlines["label"]),
        "a pool of articles": lambda: Classifier().fit(english["text"], english["category"]),
    }
    print(f"\n{f'{len(test)} articles':26}" + "".join(f"{way:>14}" for way in WAYS))
    for name, fit in classifiers.items():
        classifier = fit()  # only now, so that it finds what the others have cached
        accuracies = []
        for later_pieces in WAYS.values():
            with patch.object(long_texts, "later_sentences", later_pieces):
                accuracies.append(classifier.score(test["text"], test["category"]))
        print(f"  {name:24}" + "".join(f"{accuracy:14.1%}" for accuracy in accuracies), flush=True)
