import numpy as np
import polars as pl
from project import spelt
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import KernelCenterer

from parc.review import teaching
from parc.review.teaching import most_instructive


def candidates(texts, confidences, guesses=None, copies=1):
    columns = {"text": texts, "guess_confidence": confidences, "guess": guesses or ["a"] * len(texts)}
    return pl.DataFrame(columns).with_columns(copies=copies)


def test_each_choice_is_the_one_that_refitting_finds_best():
    texts = [text.lower() for text in spelt(0, 5, 6)[0]]
    doubts = np.random.default_rng(0).uniform(0.1, 0.6, 30)
    guesses = list("abc" * 10)
    rows = candidates(texts, 1 - doubts, guesses)
    vectors = TfidfVectorizer(analyzer="char", ngram_range=(2, 5), sublinear_tf=True).fit_transform(
        f" {text} " for text in texts
    )
    kernel = KernelCenterer().fit_transform((vectors @ vectors.T).toarray())

    def variances(learnt):
        penalised = kernel[np.ix_(learnt, learnt)] + teaching.PENALTY * np.eye(len(learnt))
        return np.diag(kernel - kernel[:, learnt] @ np.linalg.solve(penalised, kernel[learnt]))

    known = [27, 28, 29]
    chosen = []

    def worth(row):
        gains = doubts * (variances(known + chosen) - variances([*known, *chosen, row]))
        alike = sum(guesses[other] == guesses[row] for other in chosen)
        return (gains[:27].sum() - gains[row]) * doubts[row] ** 2 / (1 + alike) ** teaching.BALANCE

    for _ in range(8):
        chosen.append(max(set(range(27)) - set(chosen), key=worth))
    assert most_instructive(rows[:27], rows[27:], 8) == chosen


def test_a_text_with_many_copies_comes_first():
    rows = candidates(spelt(0, 5, 4)[0], [0.5] * 20, copies=pl.Series([1] * 19 + [200]))
    assert most_instructive(rows, rows[:0], 1) == [19]


def test_past_the_planned_rows_come_the_least_confident(monkeypatch):
    monkeypatch.setattr(teaching, "MOST_COMPARED", 1)
    rows = candidates(["?", "!", "...", "??"], [0.9, 0.8, None, 0.1], [None] * 4).cast({"guess": pl.String})
    assert most_instructive(rows, rows[:0], 3) == [0, 3, 2]
