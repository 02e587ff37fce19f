"""The workflow's analyses of encoders, and its retrieval through a bitext."""

import numpy as np
import polars as pl
from project import spelt, write_csv

from parc import Classifier


def test_the_workflow_analyses_encoders_and_retrieves_through_a_bitext(project, retriever):
    texts, labels = spelt(0, 2, 15)
    spoken = {"en": texts, "af": texts, "sw": [text.swapcase() for text in texts], "te": [f"{t} తెలుగు" for t in texts]}
    names = [["billing", "outage"][at] for at in labels]
    for language, own in spoken.items():
        write_csv(project.folder / f"{language}.csv", list(zip(own, names, strict=True)))
    bitext = [(text.swapcase(), text) for text in spelt(1, 2, 30)[0]]
    write_csv(project.folder / "bitext.csv", bitext, ["text", "text_b"])
    pool = spelt(2, 2, 15)[0]
    write_csv(project.folder / "pool.csv", list(zip(pool, names, strict=True)))
    project.task |= {"test": {one: f"{one}.csv" for one in spoken}, "parallel": True, "bitext": {"swa": "bitext.csv"}}
    project.config["experiments"]["mine"] = [
        project.grid | {"languages": list(spoken), "methods": ["probe"], "retrievers": ["pooling"], "encoders": True},
        project.grid | {"methods": ["vote"], "alignment": ["none", "procrustes"]},
    ]
    project.run(target="report.html")
    found = project.table("encoders.tsv")
    same = dict(found.filter(language="af", layer=2)["measure", "value"].rows())
    assert same["cka"] == same["retrieval"] == same["retrieval_procrustes"] == 1 > same["cka_shuffled"]
    assert found.filter(measure="unknown_rate", value=0)["language"].to_list() == ["af", "en", "sw"]
    assert found.filter(measure="language_id")["layer"].to_list() == [0, 1, 2]
    for folder, suffix in (("tables", "-subwords.tsv"), ("figures", "-layers.svg")):
        assert any(path.name.endswith(suffix) for path in project.path(folder).iterdir())
    for alignment, pairs in (("none", None), ("procrustes", bitext)):
        voted = project.predictions().filter(alignment=alignment)
        alone = Classifier("vote", retriever=retriever, precision="fp32").fit(pool, names, bitext=pairs)
        np.testing.assert_allclose(voted["p_billing", "p_outage"], alone.predict_proba(spoken["sw"]), atol=1e-5)
    accuracy = dict(project.table().filter(pl.col("method") == "vote")["alignment", "accuracy"].rows())
    assert accuracy["procrustes"] > accuracy["none"]
