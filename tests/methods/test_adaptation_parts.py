"""Glosses, word alignment and the n-gram models, against plain versions of them."""

import random
from collections import defaultdict

import invented
import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

from parc.alignment import word_pairs as alignment
from parc.datasets.rows import make_rows
from parc.methods.adaptation import checked
from parc.methods.adaptation.glossing import Glosser
from parc.methods.adaptation.lexicon import lexicon_from_bitext, lexicon_from_dictionary, translate_words
from parc.methods.adaptation.ngrams import Vocabulary, ridge
from parc.methods.adaptation.spelling_model import Examples, SpellingModel
from parc.methods.linear.confidence import capped


@pytest.mark.parametrize(
    "dictionary, text, gloss",
    [
        ({"house": ["ilé"], "school": ["ilé ìwé"], "book": ["ìwé"]}, "Ilé ìwé, ìwé.", "school, book."),
        ({"school": ["ilé ìwé"]}, "ile iwe", "school"),
        ({"good": ["nyɛ́ŋa"]}, "nyenga", "good"),
        ({"husband": ["ọkọ"], "vehicle": ["ọkọ̀"]}, "ọkọ̀", "vehicle"),
        ({"hospital": ["hospitali"], "goat": ["mbuzi"]}, "hospitalini", "hospital"),
        ({"hospital": ["hospitali"]}, "Juma 2024", "Juma 2024"),
        ({"school": ["โรงเรียน"], "go": ["ไป"], "hall": ["โรง"]}, "ไปโรงเรียน", "go school"),
        ({"water": ["水"], "fruit": ["水果"]}, "我吃水果", "我吃 fruit"),
        ({"goat": ["mbuzi (animal), beberu"]}, "beberu mbuzi animal", "goat goat animal"),
        ({"the": ["ya"], "of": ["ya"], "kettle": ["ya"]}, "ya", "the"),
        ({"zither": ["kitu"], "thing": ["kitu"], "time": ["kitu"]}, "kitu", "time thing"),
        ({"to eat (v.)": ["kula, la"], "goat; kid": ["mbuzi"]}, "kula mbuzi", "eat goat kid"),
        ({"dots": ["..."]}, "🙏 ...", "🙏..."),
    ],
)
def test_a_gloss(dictionary, text, gloss):
    (found,) = Glosser(lexicon_from_dictionary(dictionary))([text])
    assert found.text == gloss


def test_the_pool_is_translated_by_stems_and_not_by_beginnings():
    lexicon = lexicon_from_dictionary({"a car": ["gari"], "city": ["mji"], "tv": ["runinga"], "to ride": ["panda"]})
    assert translate_words("Riding cars in the cities, on TV: carbon", lexicon) == "panda gari mji runinga carbon"


def test_coverage_is_a_share_of_the_letters():
    (found,) = Glosser(lexicon_from_dictionary({"goat": ["mbuzi"]}))(["Mbuzi 12 wxyz, q!"])
    assert found.coverage == 0.5


def random_texts(seed, count):
    generator = random.Random(seed)
    return ["".join(generator.choices("abcɛ語 ", k=generator.randrange(30))) for _ in range(count)]


@pytest.mark.parametrize("seed", range(3))
def test_ngram_vectors_are_scikit_learns(seed):
    def ngrams(text):
        return [f" {text} "[at : at + size] for size in (2, 4) for at in range(len(text) + 3 - size)]

    train, new = random_texts(seed, 30), random_texts(seed + 9, 10)
    ours = Vocabulary.of(train, (2, 4))
    theirs = TfidfVectorizer(analyzer=ngrams, sublinear_tf=True).fit(train)
    expected = (theirs.transform(new) @ theirs.transform(train).T).toarray()
    np.testing.assert_allclose((ours.vectors(new) @ ours.vectors(train).T).toarray(), expected, atol=1e-5)


def test_the_ridge_is_scikit_learns():
    generator = np.random.default_rng(0)
    texts = random_texts(0, 60)
    features = Vocabulary.of(texts, (2, 3)).vectors(texts)
    targets = generator.normal(size=(60, 3))
    weights = generator.uniform(0.5, 2, 60)
    expected = Ridge(0.7, fit_intercept=False).fit(features.toarray(), targets, weights).coef_.T
    np.testing.assert_allclose(ridge(features, targets, weights, 0.7), expected, atol=1e-3)


def test_held_out_scores_are_those_of_fits_without_the_row():
    texts, labels = invented.english(0, 5)
    examples = Examples.balanced(texts, np.eye(3)[np.unique(labels, return_inverse=True)[1]], 1)
    model = SpellingModel.fit(examples, checked.NGRAMS, checked.PENALTY)
    features = model.vocabulary.vectors(texts).toarray()
    found = checked._held_out_scores(model, examples, np.arange(len(texts)))[0]
    for row in range(len(texts)):
        others = np.arange(len(texts)) != row
        fit = Ridge(checked.PENALTY, fit_intercept=False)
        fit.fit(features[others], examples.targets[others], examples.weights[others])
        np.testing.assert_allclose(found[row], fit.predict(features[[row]])[0], atol=1e-4)


def test_word_pairs_are_those_of_a_plain_loop(monkeypatch):
    monkeypatch.setattr(alignment, "BLOCK_SENTENCES", 7)
    english = [text.split() for text in invented.english(0, 8)[0]] + [[]]
    foreign = [[invented.word_in("x", word) for word in words[1:]] for words in english]
    sizes = [len({word for words in side for word in words}) for side in (foreign, english)]
    forward = defaultdict(lambda: 1.0)
    backward = defaultdict(lambda: 1.0)
    for _ in range(alignment.ROUNDS):
        counts = defaultdict(float)
        for sources, targets in zip(foreign, english, strict=True):
            for source in sources:
                for target in targets:
                    one = forward[source, target] / (sum(forward[s, target] for s in sources) + alignment.UNALIGNED)
                    other = backward[source, target] / (sum(backward[source, t] for t in targets) + alignment.UNALIGNED)
                    counts[source, target] += (one * other) ** 0.5
        for table, side in ((forward, 0), (backward, 1)):
            for pair, count in counts.items():
                total = sum(value for key, value in counts.items() if key[side] == pair[side])
                table[pair] = count / (total + alignment.SMOOTHING * sizes[1 - side])
    found = {(pair.source, pair.target): pair.count for pair in alignment.word_pairs(foreign, english, 0, 0)}
    assert found == pytest.approx(counts, abs=1e-3)


def test_a_bitext_gives_its_dictionary():
    texts, _ = invented.english(0, 70)
    lexicon = lexicon_from_bitext(make_rows(invented.translated("x", texts), text_b=texts))
    assert {word: senses[0] for word, senses in lexicon.senses.items()} == {
        invented.word_in("x", word): word for word in invented.WORDS
    }


def test_capping_keeps_the_order_and_the_sum():
    generator = np.random.default_rng(0)
    probabilities = generator.dirichlet(np.ones(4) / 4, 200)
    most = generator.uniform(0.3, 1, 200)
    found = capped(probabilities, most)
    np.testing.assert_allclose(found.max(1), np.minimum(probabilities.max(1), most))
    np.testing.assert_allclose(found.sum(1), 1)
    assert (found.argmax(1) == probabilities.argmax(1)).all()
