"""The methods that are fitted once, in the workflow."""

import numpy as np
import pytest
from project import POOL, TEST, write_csv

from parc import Classifier

TEXTS, LABELS = (list(column) for column in zip(*POOL, strict=True))
QUERIES = [text for text, _ in TEST["sw"]]


@pytest.fixture
def make(retriever):
    return lambda *method, **options: Classifier(*method, retriever=retriever, precision="fp32", **options)


def test_the_workflow_gives_the_same_answers_and_leaves_out_test_rows(project, make):
    write_csv(project.folder / "af.csv", [POOL[0], *TEST["af"]])
    project.grid |= {"languages": ["sw", "af"], "methods": ["probe", "auto", "auto-unlabeled"]}
    assert project.run(target="report.html").jobs["label"] == 1
    for (method, language), found in project.predictions().group_by("method", "language"):
        expected = make(method).fit(TEXTS[1:], LABELS[1:]).predict_proba(found["text"])
        np.testing.assert_allclose(found["p_billing", "p_outage"], expected, atol=1e-3)
        assert found["in_pool"].sum() == (language == "af")
