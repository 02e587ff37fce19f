import pytest

from parc.analysis.similarity import similarities


def test_similarity_to_english_is_the_known_one():
    expected = {"af": 53.4, "ur": 48.8, "sw": 46.6, "te": 33.7, "ta": 34.2, "mn": 45.4, "uz": 42.6, "my": 47.0}
    expected |= {"jv": 28.0, "tl": 36.4}
    found = similarities([(source, target) for source in ("en", "de", "zh", "hi", "ceb") for target in expected])
    assert dict(found.filter(source="en")["target", "sim"].rows()) == pytest.approx(expected, abs=0.051)


def test_a_language_paired_with_itself_leaves_the_scale_alone():
    pairs = [("en", target) for target in ("af", "sw", "te")]
    found = similarities([("en", "eng_Latn"), *pairs])
    assert found["sim"].to_list() == pytest.approx([100, *similarities(pairs)["sim"]])
    assert similarities([("en", "en")])["sim"].to_list() == [100]
