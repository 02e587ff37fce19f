"""Accuracy on MasakhaNEWS's dev articles, from the encoders' first window alone and read to the end."""

from pathlib import Path
from unittest.mock import patch

import polars as pl

from benchmarks.inputs import MIRROR, descriptions_of, english_pool
from parc import Classifier
from parc.methods.linear import long_texts

LANGUAGES = ["ibo", "lug", "run"]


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
        "the codebook": Classifier(labels=descriptions_of("masakhanews")).fit(),
        "a pool of headlines": Classifier().fit(headlines["text"], headlines["label"]),
        "a pool of articles": Classifier().fit(english["text"], english["category"]),
    }
    print(f"\n{len(test)} articles{'first window':>26}{'whole':>8}")
    for name, classifier in classifiers.items():
        with patch.object(long_texts, "later_sentences", return_value=[]):
            opening = classifier.score(test["text"], test["category"])
        print(f"  {name:24}{opening:12.1%}{classifier.score(test['text'], test['category']):8.1%}", flush=True)
