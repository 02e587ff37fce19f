"""`nli` against transformers' own forward, and its zero-shot pipeline."""

import numpy as np
import pytest
import tiny
import torch
import transformers
from project import TEST
from tiny import DEBERTA, OUTPUTS

from parc import Classifier
from parc.errors import ParcError
from parc.models.backends.sequence import PackedLogits, SequenceClassifier
from parc.models.hardware import detect
from parc.models.hub import resolve

KINDS = {
    "bert": ("bert", {}),
    "xlm-roberta": ("xlm-roberta", {}),
    "distilbert": ("distilbert", {}),
    "deberta": ("deberta-v2", DEBERTA),
    "another deberta": ("deberta-v2", DEBERTA | {"share_att_key": False}),
    "electra": ("electra", {}),
}
TEXTS = ["it was great", "a", "the Sports of the World in xyzxyzxyz", "terrible " * 200, "is it"]
LABELS = ["Business", "Health", "Sports"]
PAIRS = list(zip(TEXTS, TEXTS[:2] * 2 + TEXTS[2:3], strict=True))


def nli_model(folder, kind="deberta", outputs=OUTPUTS):
    model_type, settings = KINDS[kind]
    return tiny.save_nli_model(folder, model_type, outputs, settings)


def nli(model, labels, **settings):
    return Classifier("nli", labels=labels, nli_model=model, precision="fp32", **settings)


def pipeline_probabilities(model, texts, labels, **options):
    found = transformers.pipeline("zero-shot-classification", model, dtype=torch.float32)(texts, labels, **options)
    return [[one["scores"][one["labels"].index(label)] for label in labels] for one in found]


@pytest.mark.parametrize("kind", KINDS)
def test_labels_get_the_pipelines_probabilities(tmp_path, kind):
    model = nli_model(tmp_path, kind)
    classifier = nli(model, LABELS).fit()
    np.testing.assert_allclose(classifier.predict_proba(TEXTS), pipeline_probabilities(model, TEXTS, LABELS), atol=1e-4)
    assert classifier.explain(TEXTS)["shortened"].to_list() == [False, False, False, True, False]
    is_packed = isinstance(SequenceClassifier(resolve(model), detect("fp32")).logits, PackedLogits)
    assert is_packed == (kind not in ("another deberta", "electra"))


@pytest.mark.parametrize(
    "outputs", [OUTPUTS, {0: "contradiction", 1: "neutral", 2: "entailment"}, {0: "entailment", 1: "no"}]
)
def test_several_labels_descriptions_and_another_hypothesis(tmp_path, outputs):
    model = nli_model(tmp_path / "model", outputs=outputs)
    classifier = nli(model, dict(zip("abc", LABELS, strict=True)), multi_label=True, hypothesis="it is {}").fit()
    classifier.save(tmp_path / "saved")
    expected = pipeline_probabilities(model, TEXTS, LABELS, multi_label=True, hypothesis_template="it is {}")
    np.testing.assert_allclose(Classifier.load(tmp_path / "saved", "fp32").predict_proba(TEXTS), expected, atol=1e-4)


def test_pairs_get_the_models_probabilities_under_the_tasks_names(tmp_path):
    model = nli_model(tmp_path)
    inputs = transformers.AutoTokenizer.from_pretrained(model)(
        PAIRS, padding=True, truncation=True, return_tensors="pt"
    )
    network = transformers.AutoModelForSequenceClassification.from_pretrained(model)
    expected = network(**inputs).logits.softmax(1).detach().numpy()

    def probabilities(labels):
        return nli(model, labels).fit(PAIRS).predict_proba(PAIRS)

    np.testing.assert_allclose(
        probabilities(["contradiction", "entailment", "neutral"]), expected[:, [2, 0, 1]], atol=1e-4
    )
    np.testing.assert_allclose(probabilities({0: "entailment", 1: "neutral", 2: "contradiction"}), expected, atol=1e-4)
    np.testing.assert_allclose(probabilities(["entailment", "not_entailment"])[:, 0], expected[:, 0], atol=1e-4)
    with pytest.raises(ParcError, match="the label 'same' is none of those"):
        probabilities(["entailment", "same"])


def test_what_is_no_nli_model_or_hypothesis_is_refused(tmp_path, bert):
    with pytest.raises(ParcError, match="no output named entailment"):
        nli(bert, LABELS).fit()
    with pytest.raises(ParcError, match="needs {} where the label goes"):
        nli(bert, LABELS, hypothesis="it is").fit()


def test_the_grid_gives_the_classifiers_answers(project, tmp_path):
    model = nli_model(tmp_path / "nli")
    project.grid |= {"methods": ["nli"], "nli_model": model}
    project.build("report.html")
    expected = nli(model, ["billing", "outage"]).fit().predict_proba([text for text, _ in TEST["sw"]])
    np.testing.assert_allclose(project.predictions()["p_billing", "p_outage"], expected, atol=1e-5)
    assert str(tmp_path) not in project.path("report.html").read_text()
