"""`parc.Tagger`, with every method, on a corpus that a tiny encoder can learn."""

from dataclasses import replace

import numpy as np
import pytest
import torch
import transformers
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier
from tagged import corpus, is_tree, write_iob

from parc import Classifier, Tagger
from parc.errors import ParcError
from parc.models.engine import Engine
from parc.storage.arrays import prefixed
from parc.training import loop

SENTENCES, TAGS = corpus(60)
TEST, GOLD = corpus(30, seed=1)
QUICK = {"freeze": 0, "epochs": 15, "batch": 8, "rate": 3e-3, "precision": "fp32", "cache": False}
CIPHER = str.maketrans("PLnv", "QMdz")  # a language with other first letters


def ciphered(sentences):
    return [[word.translate(CIPHER) for word in words] for words in sentences]


def fitted(model, task="pos", method="finetune", help=None, **settings):
    return Tagger(task, method, model=model, **QUICK | settings).fit(SENTENCES, TAGS[task], **help or {})


@pytest.fixture(scope="module")
def entities(bert):
    return fitted(bert, "entities")


@pytest.mark.parametrize("task", TAGS)
@pytest.mark.parametrize("method", ["finetune", "auto"])
def test_it_learns_and_is_the_same_when_saved_and_loaded(tmp_path, bert, task, method):
    tagger = fitted(bert, task, method)
    assert tagger.score(TEST, GOLD[task]) > 0.85
    tagger.save(tmp_path / "saved")
    loaded = Tagger.load(tmp_path / "saved", precision="fp32")
    assert loaded.explain(TEST) == tagger.explain(TEST)
    assert (clone(loaded).task, loaded.method, loaded.rate) == (task, method, QUICK["rate"])


def test_the_feature_based_model_learns_with_the_encoder_fixed(bert):
    sentences, tags = corpus(600)
    tagger = Tagger("pos", "feature-based", model=bert, precision="fp32", cache=False).fit(sentences, tags["pos"])
    assert tagger.score(TEST, GOLD["pos"]) > 0.6
    assert not [name for name in tagger.fitted_.state.arrays if name.startswith("encoder")]


@pytest.mark.parametrize("name", ["bert", "xlmr"])
def test_probabilities_are_those_of_transformers_with_the_same_weights(request, name):
    model = request.getfixturevalue(name)
    tagger = fitted(model, epochs=1)
    arrays = {name: torch.from_numpy(array) for name, array in tagger.fitted_.state.arrays.items()}
    network = transformers.AutoModelForTokenClassification.from_pretrained(model, num_labels=len(tagger.classes_))
    assert (
        network.base_model.load_state_dict(arrays, strict=False)
        .unexpected_keys[0]
        .startswith(("base", "head", "digest"))
    )
    network.classifier.load_state_dict(prefixed(arrays, "head.output."))
    tokenizer = transformers.AutoTokenizer.from_pretrained(model)
    for words, found in zip(TEST[:5], tagger.explain(TEST[:5]), strict=True):
        inputs = tokenizer(words, is_split_into_words=True, return_tensors="pt")
        best = network(**inputs).logits[0, [inputs.word_ids().index(at) for at in range(len(words))]].softmax(1).max(1)
        assert [word["label"] for word in found] == tagger.classes_[best.indices].tolist()
        assert [word["confidence"] for word in found] == pytest.approx(best.values.tolist(), abs=2e-4)


def test_the_vote_is_that_of_scikit_learns_nearest_neighbour(bert):
    tokenizer = transformers.AutoTokenizer.from_pretrained(bert)
    network = transformers.AutoModel.from_pretrained(bert)

    def vectors(sentences):
        for words in sentences:
            inputs = tokenizer(words, is_split_into_words=True, return_tensors="pt")
            states = network(**inputs, output_hidden_states=True).hidden_states[1][0].detach().numpy()
            yield from (states[np.equal(inputs.word_ids(), at)].mean(0) for at in range(len(words)))

    oracle = KNeighborsClassifier(1, metric="cosine").fit(list(vectors(SENTENCES)), sum(TAGS["pos"], []))
    tagger = Tagger("pos", "vote", model=bert, k=1, precision="fp32").fit(SENTENCES, TAGS["pos"])
    assert sum(tagger.predict(ciphered(TEST)), []) == oracle.predict(list(vectors(ciphered(TEST)))).tolist()


def test_entities_come_with_offsets_into_the_text_as_typed(entities):
    text = "😀\n  Pa\u00a0Pi va na Lu.\nPo vo nu ."
    found, nothing, missing = entities.predict([text, " ", None])
    assert [one["text"] for one in found][-3:] == ["Pa\u00a0Pi", "Lu", "Po"] and nothing == missing == []
    assert all(text[one["start"] : one["end"]] == one["text"] and 0 < one["confidence"] <= 1 for one in found)


def test_spans_teach_what_tags_do(bert, entities):
    texts = [" ".join(words) for words in SENTENCES]
    spans = [
        [(0, 2 + 3 * ("I-PER" in tags), "PER"), *[(len(text) - 4, len(text) - 2, "LOC")] * ("B-LOC" in tags)]
        for text, tags in zip(texts, TAGS["entities"], strict=True)
    ]
    tagger = Tagger("entities", "finetune", model=bert, **QUICK).fit(texts, spans)
    assert tagger.explain(TEST) == entities.explain(TEST)
    assert tagger.score(texts, spans) == pytest.approx(entities.score(SENTENCES, TAGS["entities"]))


def test_a_file_teaches_what_lists_do_in_any_order(tmp_path, bert, entities):
    path = write_iob(tmp_path / "pool.conll", SENTENCES[::-1], TAGS["entities"][::-1])
    assert Tagger("entities", "finetune", model=bert, **QUICK).fit(path).explain(TEST) == entities.explain(TEST)


def test_a_sentence_gets_the_same_answer_alone_and_a_long_one_a_whole_tree(bert):
    parser = fitted(bert, "parse", epochs=1)
    long = sum(TEST, [])
    together = parser.predict([*TEST, long])
    assert together[:3] == [parser.predict([words])[0] for words in TEST[:3]]
    assert len(together[-1]) == len(long) and all(is_tree([head for head, _ in arcs]) for arcs in together)
    assert all((head == 0) == (relation == "root") for arcs in together for head, relation in arcs)
    with pytest.raises(ParcError, match="takes up to 1,000"):
        parser.predict([["a"] * 1001])


def test_a_killed_run_resumes_to_the_same_weights(tmp_path, bert, monkeypatch):
    expected = fitted(bert, "parse", "auto", epochs=2).fitted_.state.arrays["digest"]
    saves = []
    save = loop.Trainer._save

    def save_and_die(trainer):
        save(trainer)
        saves.append(trainer.step)
        if len(saves) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "SAVE_SECONDS", 0)
    monkeypatch.setattr(loop.Trainer, "_save", save_and_die)
    with pytest.raises(KeyboardInterrupt):
        fitted(bert, "parse", "auto", epochs=2, cache=tmp_path)
    assert (fitted(bert, "parse", "auto", epochs=2, cache=tmp_path).fitted_.state.arrays["digest"] == expected).all()
    assert saves[:4] == [1, 2, 3, 4]
    assert fitted(bert, "parse", "auto", epochs=2, cache=tmp_path).fitted_.engine.counts == {"checkpoints cached": 1}


def test_each_kind_of_help_teaches_the_language(bert, monkeypatch):
    monkeypatch.setattr(
        "parc.alignment.word_links.Aligner.links",
        lambda _, __, pairs: [{(at, at): 1 for at in range(len(words))} for words, _ in pairs],
    )
    bitext = [(" ".join(theirs), " ".join(ours)) for theirs, ours in zip(ciphered(SENTENCES), SENTENCES, strict=True)]
    dictionary = {word: word.translate(CIPHER) for words in SENTENCES for word in words}
    taggers = {
        "none": fitted(bert, "pos", "finetune"),
        "checked": fitted(bert, "pos", "auto", {"checked": (ciphered(SENTENCES), TAGS["pos"])}),
        "bitext": fitted(bert, "pos", "auto", {"bitext": bitext}),
        "dictionary": fitted(bert, "pos", "auto", dictionary=dictionary),
        "projected": fitted(bert, "pos", "finetune-projected", {"bitext": bitext}),
    }
    scores = {name: tagger.score(ciphered(TEST), GOLD["pos"]) for name, tagger in taggers.items()}
    without = scores.pop("none")
    assert all(score > without + 0.1 for score in scores.values()), (without, scores)
    self_trained = fitted(bert, "pos", "finetune-self-trained", {"bitext": bitext})
    assert self_trained.score(ciphered(TEST), taggers["none"].predict(ciphered(TEST))) > 0.9


def test_checked_sentences_keep_their_tags_and_are_added_after_loading(tmp_path, bert):
    fitted(bert, "pos", "auto", epochs=1).save(tmp_path)
    odd = ["VERB"] * len(TEST[0])
    tagger = (
        Tagger.load(tmp_path, precision="fp32").add_checked([TEST[0]], [GOLD["pos"][0]]).add_checked([TEST[0]], [odd])
    )
    tagger.save(tmp_path)
    (words,) = Tagger.load(tmp_path, precision="fp32").explain([TEST[0]])
    assert [(word["label"], word["confidence"]) for word in words] == [("VERB", 1)] * len(odd)


def test_a_checked_text_keeps_spans_that_cut_words_or_join_sentences(bert):
    text = "Po vo. Nairobi's Yahoo! Inc came."
    spans = [(7, 14, "LOC"), (17, 27, "PER")]
    tagger = fitted(bert, "entities", "auto", {"checked": ([text], [spans])}, epochs=1)
    assert [(one["start"], one["end"], one["label"]) for one in tagger.predict([text])[0]] == spans


def test_a_parser_that_saw_no_parts_of_speech_gives_none(bert):
    assert {word["label"] for word in fitted(bert, "parse", epochs=1).explain(TEST)[0]} == {"_"}


def test_a_saved_tagger_is_no_classifier(tmp_path, entities):
    entities.save(tmp_path)
    with pytest.raises(ParcError, match="is a saved tagger"):
        Classifier.load(tmp_path)


@pytest.mark.parametrize(
    "arguments, X, y, message",
    [
        ({"task": "ner"}, SENTENCES, TAGS["pos"], "no task 'ner'"),
        ({"task": "parse", "method": "vote"}, SENTENCES, TAGS["parse"], "cannot do a parse task"),
        ({"method": "probe"}, SENTENCES, TAGS["entities"], "cannot do a"),
        ({"method": "finetune-projected"}, SENTENCES, TAGS["entities"], "takes `bitext`"),
        ({"method": "finetune", "dictionary": {"a": "b"}}, SENTENCES, TAGS["entities"], "no use for a dictionary"),
        ({"labels": ["DATE"]}, SENTENCES, TAGS["entities"], "no entity of the type 'DATE'"),
        ({}, SENTENCES, None, "no tags to learn from"),
        ({}, [["a"]], [["O"]], "marks no entity"),
        ({}, SENTENCES, TAGS["entities"][1:], "60 items"),
        ({}, [["a", "b"]], [["O"]], r"X\[0\]: there are 2 words and 1 tags"),
        ({"task": "pos"}, ["a b"], [["X", "X"]], "must be a list of its words"),
        ({}, "one text", None, "must be a list"),
    ],
)
def test_bad_arguments_are_named(bert, arguments, X, y, message):
    with pytest.raises(ParcError, match=message):
        Tagger(**arguments, model=bert).fit(X, y)


def test_weights_that_give_no_numbers_stop_a_run(bert, entities):
    fitted_method = entities.fitted_
    damaged = fitted_method.state.arrays | {"head.output.bias": np.full(5, np.nan, np.float32)}
    tagger = clone(entities)
    tagger.fitted_ = replace(
        fitted_method, state=replace(fitted_method.state, arrays=damaged), engine=Engine(None, "fp32")
    )
    with pytest.raises(ParcError, match="NaN"):
        tagger.predict(TEST)
