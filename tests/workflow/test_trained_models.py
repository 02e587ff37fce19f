"""Models that a config defines."""

import os

import numpy as np
import oracle
import polars as pl
import pytest
import yaml
from in_process import plan_all
from project import PATTERN, TEST, WORDS, write_csv
from tiny_encoders import ETHIOPIC, bitext, fit, sentences
from tiny_encoders import WORDS as DICTIONARY

from parc.alignment.word_links import Aligner
from parc.cli.estimate import show_estimate
from parc.errors import ParcError
from parc.models.engine import Engine
from parc.models.hub import resolve
from parc.training import loop
from parc.training.encoders.masked_lm import MaskedTokens
from parc.workflow.planning.early_checks import check_bases, check_methods
from parc.workflow.planning.planner import Planner
from parc.workflow.rules import load_project

QUICK = {"epochs": 2, "batch": 8, "rate": 0.002}
FOLDER = "results/trained/swahili"


@pytest.fixture
def project(project, bert, monkeypatch):
    monkeypatch.chdir(project.folder)
    write_text(project, sentences(DICTIONARY.values()))
    write_csv(project.folder / "bitext.csv", bitext(), ["text", "text_b"])
    write_csv(project.folder / "words.csv", list(DICTIONARY.items()), ["word", "translation"])
    project.model = {"base": bert, "objective": "masked-lm", "text": "text.txt"} | QUICK
    project.config["models"] = {"swahili": project.model}
    project.grid |= {"methods": ["direct", "parc-labeled"], "models": ["swahili"], "retrievers": ["swahili"]}
    return project


def write_text(project, lines):
    (project.folder / "text.txt").write_text("\n".join(lines), "utf-8")


def stamps(project, target="results/experiments/mine/metrics.tsv"):
    return {outputs[0]: file for file, outputs in plan_all(project.config, target)}


def test_a_model_is_trained_once_and_serves_as_model_and_retriever(project, bert, capsys):
    project.command()
    show_estimate(project.folder / "mine.yaml", [])
    assert f"1 trainings for {bert}" in capsys.readouterr().out
    assert not (project.folder / FOLDER).exists()

    run = project.build()
    assert run.jobs["train_model"] == run.computed("checkpoints") == 1
    direct = project.predictions().filter(method="direct", model="swahili")
    prompts = [oracle.fill(PATTERN, text) for text, _ in TEST["sw"]]
    expected, before = (
        [oracle.probabilities(folder, prompt, WORDS.values())[0] for prompt in prompts]
        for folder in (project.folder / FOLDER, bert)
    )
    np.testing.assert_allclose(direct["p_billing"], expected, atol=1e-4)
    assert not np.allclose(expected, before, atol=1e-3)
    embedded = pl.read_parquet("results/embeddings/tickets/test-sw/swahili/0.parquet")["embedding"].to_numpy()
    np.testing.assert_allclose(
        embedded, Engine(None, "fp32").embed(FOLDER, [text for text, _ in TEST["sw"]]), atol=1e-5
    )

    again = project.build()
    assert again.computed("checkpoints") == again.computed("scores") == 0

    write_text(project, sentences(DICTIONARY))
    os.utime("text.txt", (1, 1))
    changed = project.update()
    assert changed.computed("checkpoints") == 1 and changed.computed("scores") == run.computed("scores")
    assert "prepare" not in changed.jobs


def test_an_interrupted_job_resumes_to_the_same_model_with_new_tokens_and_switched_words(project, monkeypatch):
    write_text(project, sentences([*ETHIOPIC, *DICTIONARY.values()]))
    project.model |= {"vocabulary": 40, "dictionaries": "words.csv"}
    project.config["cache"] = False
    project.build(FOLDER)
    whole = resolve(FOLDER).identity
    batches = []
    loss = MaskedTokens.loss

    def interrupted(self, batch):
        batches.append(batch)
        if len(batches) == 5:
            raise KeyboardInterrupt
        return loss(self, batch)

    monkeypatch.setattr(loop, "SAVE_SECONDS", 0)
    monkeypatch.setattr(MaskedTokens, "loss", interrupted)
    project.config["cache"] = True
    with pytest.raises(KeyboardInterrupt):
        project.build(FOLDER)
    project.build(FOLDER)
    assert len(batches) == 6 + 1 and resolve(FOLDER).identity == whole

    tokenizer, _ = oracle.load(str(project.folder / FOLDER))
    texts = [tokenizer.decode(tokens.ids.tolist()).split() for batch in batches for tokens in batch.seen.inputs]
    words = {word for text in texts for word in text}
    assert words >= set(ETHIOPIC) and words & {"the", "great"} and tokenizer.unk_token not in words


def test_a_model_is_pretrained_from_scratch_on_two_languages(project):
    write_csv(project.folder / "second.csv", [(text,) for text in sentences(ETHIOPIC)], ["text"])
    project.model |= {"base": {"blocks": 2, "width": 16, "heads": 2}, "vocabulary": 100, "sampling": 0.7}
    project.model["text"] = ["text.txt", "second.csv"]
    project.grid |= {"methods": ["finetune", "vote"], "freeze": 1}
    assert project.build().computed("checkpoints") == 2
    assert project.build(FOLDER).computed("checkpoints") == 0  # so the untrained model was the same again
    tokenizer, network = oracle.load(str(project.folder / FOLDER))
    assert tokenizer.tokenize("ሰላም dunia") == ["ሰላም", "dunia"]
    assert network.get_input_embeddings().weight.shape == (len(tokenizer), 16)
    (ours,) = Engine(None).tokenizer(FOLDER).framed_pairs(["Pesa ጤና"], ["ya pesa"], 20)
    assert ours.ids.tolist() == tokenizer("Pesa ጤና", "ya pesa").input_ids


def test_a_model_can_start_from_another_and_be_fine_tuned(project, retriever):
    project.task |= {"bitext": {"sw": "bitext.csv"}}
    aligned = {"base": "swahili", "objective": "strong-contrastive", "aligner": retriever} | QUICK
    project.config["models"] |= {
        "aligned": aligned | {"bitexts": {"task": "tickets", "languages": "sw"}, "dictionaries": "words.csv"},
        "encoder": {"base": retriever, "objective": "l2", "dictionaries": "words.csv"} | QUICK,
    }
    project.grid |= {"methods": ["finetune", "probe"], "models": "aligned", "retrievers": "encoder", "freeze": 1}
    assert project.build().jobs["train_model"] == 3
    assert project.table()["model", "retriever"].rows() == [("aligned", None), (None, "encoder")]
    assert (project.folder / "results/trained/encoder/1_Pooling/config.json").exists()


def test_a_bitext_is_trained_on_by_its_aligners_links(project, retriever, monkeypatch):
    def by_dictionary(aligner, engine, pairs):
        assert aligner.model == retriever
        return [{(at, text.index(DICTIONARY[word])): 1.0 for at, word in enumerate(english)} for english, text in pairs]

    monkeypatch.setattr(Aligner, "links", by_dictionary)
    settings = {"base": retriever, "objective": "weak-contrastive", "aligner": retriever, "bitexts": "bitext.csv"}
    project.config["models"]["swahili"] = settings | QUICK
    project.build(FOLDER)
    engine = Engine(None, "fp32")
    expected = engine.with_checkpoint(retriever, fit(engine, retriever, "weak-contrastive"))
    np.testing.assert_allclose(engine.embed(FOLDER, ["ya dunia"]), engine.embed(expected, ["ya dunia"]), atol=1e-5)


def test_defining_another_model_changes_no_job(project):
    before = {file.path for file in stamps(project).values()}
    project.config["models"]["other"] = project.model | {"seed": 1}
    assert {file.path for file in stamps(project).values()} == before


def test_fetch_gets_the_base_the_aligner_and_public_data(project):
    public = {"task": "sib200", "languages": "fur_Latn"}
    project.model |= {"base": "xlmr", "text": public}
    aligned = {"base": "swahili", "objective": "l2", "bitexts": public, "dictionaries": public}
    project.config["models"]["aligned"] = aligned
    project.grid |= {"models": "aligned", "retrievers": "aligned"}
    fetch = Planner(load_project(project.config, [])).fetch()
    assert sorted(fetch.downloads) == ["labse", "xlmr"]
    assert {"results/rows/sib200/pool-fur_Latn.parquet", "results/rows/sib200/gatitos-fur_Latn.parquet"} <= {
        *fetch.rows
    }


def test_a_base_that_cannot_be_trained_is_refused_before_any_job(project, retriever):
    project.model["base"] = retriever
    jobs = [file.stamp.settings for file in stamps(project).values()]
    check_methods(load_project(project.config, []), jobs)
    with pytest.raises(ParcError, match="models.swahili: .* has no masked-LM head to train"):
        check_bases(load_project(project.config, []), jobs)


@pytest.mark.parametrize(
    "models, message",
    [
        ("[mbert]", "models: at the top level, this key defines models to train"),
        ("{}", "defines no model 'm'. Add it under `models`"),
        ("{m: {objective: l2}}", "models.m.base: this key is required"),
        ("{m: {base: mbert, objective: mlm}}", "models.m.objective: Input should be 'masked-lm', 'l2'"),
        ("{m: {base: mbert, objective: masked-lm}}", "models.m: the objective masked-lm needs text"),
        ("{m: {base: mbert, objective: l2}}", "Add `bitexts` or `dictionaries`"),
        ("{m: {base: mbert, objective: l2, text: text.txt}}", "l2 has no use for `text`"),
        ("{m: {base: mbert, objective: l2, bitexts: pool.csv}}", "models.m: pool.csv has no column 'text_b'"),
        ("{m: {base: mbert, objective: weak-contrastive, bitexts: bitext.csv, batch: 1}}", "Raise `batch`"),
        ("{m: {base: mbert, objective: l2, dictionaries: {task: amazon, languages: en}}}", "no dictionary for 'en'"),
        ("{m: {base: mbert, objective: l2, bitexts: {task: amazon}}}", "models.m.bitexts.languages: this key is"),
        ("{m: {base: mbert, objective: masked-lm, text: none.txt}}", "models.m: none.txt does not exist"),
        ("{m: {base: mbert, objective: masked-lm, text: text.txt, vocabulry: 9}}", "Did you mean 'vocabulary'?"),
        ("{m: {base: mbert, objective: masked-lm, text: text.txt, vocabulary: 9, freeze: 3}}", "would not be learnt"),
        ("{m: {base: {blocks: 2, width: 8, heads: 2}, objective: masked-lm, text: text.txt}}", "and a `vocabulary`"),
        ("{m: {base: {blocks: 2, width: 8, heads: 3}, objective: masked-lm}}", "models.m.base: 3 heads cannot share"),
        ("{m: {base: {blocks: 2, widht: 8, heads: 2}, objective: masked-lm}}", "Did you mean 'width'?"),
        ("{m: {base: m, objective: masked-lm, text: text.txt}}", "models: 'm' needs itself"),
        ("{mBERT: {base: mbert, objective: masked-lm, text: text.txt}}", "the name 'mBERT' is taken"),
    ],
)
def test_a_bad_definition_names_the_key_and_the_remedy(project, models, message):
    with pytest.raises(ParcError) as raised:
        plan_all({"models": yaml.safe_load(models)}, "results/trained/m")
    assert message in str(raised.value)
