import numpy as np
import polars as pl
from project import spelt
from sklearn.feature_extraction.text import TfidfVectorizer

from parc.review.teaching import most_instructive


def rows_of(texts, confidences, copies=1):
    return pl.DataFrame({"text": texts, "guess_confidence": confidences}).with_columns(copies=copies)


def test_each_choice_brings_the_checked_rows_nearest_to_the_doubtful_ones():
    texts = [text.lower() for text in spelt(0, 5, 6)[0]]
    generator = np.random.default_rng(0)
    doubts = generator.uniform(0.1, 0.6, 30)
    copies = generator.integers(1, 4, 30)
    vectorizer = TfidfVectorizer(analyzer="char", ngram_range=(2, 5), sublinear_tf=True)
    vectors = vectorizer.fit_transform(f" {text} " for text in texts).toarray()
    aim = np.average(vectors, 0, doubts * copies)
    checked = [27, 28, 29]
    for _ in range(10):
        others = set(range(27)) - set(checked)
        checked.append(min(others, key=lambda row: np.linalg.norm(vectors[[*checked, row]].mean(0) - aim)))
    rows = rows_of(texts, 1 - doubts, pl.Series(copies))
    assert most_instructive(rows[:27], rows[27:], 10) == checked[3:]


def test_most_rows_are_of_the_kind_that_the_classifier_is_unsure_of():
    texts, kinds = spelt(0, 4, 25)
    rows = rows_of(texts, [0.4 if kind == 2 else 0.95 for kind in kinds])
    chosen = [kinds[row] for row in most_instructive(rows, rows[:0], 20)]
    assert 12 <= chosen.count(2) < 20


def test_texts_with_no_letters_and_rows_with_no_doubt_are_chosen_once_each():
    rows = rows_of(["?", "!", "...", "ok"], [1.0] * 4)
    assert sorted(most_instructive(rows, rows[:0], 4)) == [0, 1, 2, 3]
