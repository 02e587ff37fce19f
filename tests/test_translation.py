import json
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import sacrebleu
from servers import backwards, page, serving

from parc.config.schema import Translator
from parc.data.rows import make_rows
from parc.errors import ParcError
from parc.translation.alignment import align
from parc.translation.checks import FLAGS, against_references, flags
from parc.translation.codes import translator_codes
from parc.translation.local import steer, translate_locally
from parc.translation.services import OnlineTranslator
from parc.translation.splitting import split
from parc.translation.store import translations


def translate(server, folder, texts, target="sw", **settings):
    settings = {
        "service": "google",
        "url": server.url,
        "requests_per_second": 1000,
        "backoff": 0.01,
        "attempts": 3,
    } | settings
    translator = OnlineTranslator(Translator(**settings).model_dump(), ["en", target], folder)
    return translations(
        folder / f"{target}.jsonl", "task", {text: str(at) for at, text in enumerate(texts)}, translator
    )


def test_threads_never_swap_rows_and_nothing_is_fetched_twice(tmp_path):
    texts = [f"row number {number}" for number in range(150)]
    with serving(backwards) as server:
        translate(server, tmp_path, texts[:100])
        with (tmp_path / "sw.jsonl").open("a") as store:
            store.write('{"format": 1, "source": "row nu')  # as a kill leaves it
        for _ in range(2):
            done = translate(server, tmp_path, texts[::-1])
    assert {text: outcome.translation for text, outcome in done.items()} == {text: text[::-1] for text in texts}
    assert sorted(request["q"] for request in server.requests) == sorted(texts)


FAULTS = {
    "rate limit": lambda: (429, ""),
    "server error": lambda: (503, ""),
    "no reply": lambda: time.sleep(1) or page("late"),
    "error page": lambda: page("Error 500 (Server Error)!!1500.That’s an error."),
    "other page": lambda: (200, "<html>consent</html>"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_passing_faults_are_retried_and_lasting_ones_recorded(tmp_path, fault):
    seen = Counter()

    def reply(fields):
        seen[fields["q"]] += 1
        broken = fields["q"] == "always" or fields["q"] == "twice" and seen["twice"] <= 2
        return FAULTS[fault]() if broken else backwards(fields)

    with serving(reply) as server:
        done = translate(server, tmp_path, ["before", "always", "twice", "after"], timeout=0.5)
    assert [outcome.translation for outcome in done.values()] == ["erofeb", None, "eciwt", "retfa"]
    assert seen["always"] == 3
    (failed,) = [one for one in map(json.loads, (tmp_path / "sw.jsonl").read_text().splitlines()) if one["error"]]
    assert (failed["id"], failed["source"]) == ("1", "always")
    with serving(backwards) as server:
        assert translate(server, tmp_path, ["before", "always"])["always"].translation == "syawla"
    assert len(server.requests) == 1


def test_waits_grow_and_retry_after_is_honoured(tmp_path):
    replies = [(500, ""), (500, ""), (429, "", {"Retry-After": "1"}), page("ok")]
    with serving(lambda _: replies.pop(0)) as server:
        assert translate(server, tmp_path, ["text"], attempts=4, backoff=0.1)["text"].translation == "ok"
    assert (np.diff([request["time"] for request in server.requests]) >= [0.1, 0.2, 1]).all()


def test_a_dead_service_stops_the_job(tmp_path):
    with serving(lambda _: (503, "")) as server, pytest.raises(ParcError, match="failed on 10 texts in a row"):
        translate(server, tmp_path, [f"text {number}" for number in range(500)])
    assert len(server.requests) < 100


def test_the_rate_limit_holds_across_jobs(tmp_path):
    texts, started = list("abcdefgh"), time.time()
    with serving(lambda _: page("ok")) as server, ThreadPoolExecutor(3) as jobs:
        list(
            jobs.map(lambda code: translate(server, tmp_path, texts, code, requests_per_second=20), ["sw", "te", "ur"])
        )
    times = np.sort([request["time"] for request in server.requests])
    assert len(times) == 24 and (times - started >= np.arange(24) / 20).all()


def test_long_texts_are_split_and_echoed_symbols_kept(tmp_path):
    english, chinese = " ".join(f"Sentence number {n} ends here." for n in range(400)), "很长的句子没有空格。" * 300
    with serving(lambda fields: (400, "") if len(fields["url"]) > 4200 else page(fields["q"].upper())) as server:
        done = translate(server, tmp_path, [english, chinese, "!!! 🙂"])
    assert done[english].translation == english.upper() and done["!!! 🙂"].translation == "!!! 🙂"
    assert done[chinese].translation.replace(" ", "") == chinese
    assert all(request["q"].endswith((".", "。")) for request in server.requests)


@pytest.mark.parametrize("seed", range(10))
def test_splitting_loses_nothing(seed):
    generator = random.Random(seed)
    text, limit = "x" + "".join(generator.choices("abcdefg  .。\n", k=500)) + "y" * 80, generator.randint(1, 70)
    pieces = split(text, limit)
    assert max(map(len, pieces)) <= limit and "".join("".join(pieces).split()) == "".join(text.split())


@pytest.mark.parametrize(
    "service, reply",
    [
        ("libre", {"translatedText": "jambo"}),
        ("deepl", {"translations": [{"text": "jambo"}]}),
        ("microsoft", [{"translations": [{"text": "jambo"}]}]),
        ("yandex", {"code": 200, "text": ["jambo"]}),
    ],
)
def test_keys_come_from_the_environment_and_go_nowhere_else(tmp_path, monkeypatch, service, reply):
    monkeypatch.setenv(f"{service.upper()}_API_KEY", "s3cret")
    monkeypatch.setattr("deep_translator.MicrosoftTranslator._get_supported_languages", lambda _: {"german": "de"})
    with serving(lambda fields: (500, fields["url"]) if "bad" in str(fields) else (200, json.dumps(reply))) as server:
        done = translate(server, tmp_path, ["hello", "bad"], service=service)
    assert done["hello"].translation == "jambo" and "s3cret" in str(server.requests[0])
    with serving(lambda fields: (403, fields["url"])) as server, pytest.raises(ParcError, match="refused") as refusal:
        translate(server, tmp_path, ["more"], service=service)
    assert "s3cret" not in str(refusal.value) + (tmp_path / "sw.jsonl").read_text()


def test_mymemorys_quota_notice_is_no_translation(tmp_path):
    def reply(fields):
        text = "jambo" if fields["q"] == "hello" else "MYMEMORY WARNING: YOU USED ALL AVAILABLE FREE TRANSLATIONS"
        return 200, json.dumps({"responseData": {"translatedText": text}, "matches": []})

    with serving(reply) as server:
        done = translate(server, tmp_path, ["hello", "more"], "sw-KE", service="mymemory")
    assert [outcome[1:] for outcome in done.values()] == [("jambo", None), (None, "error page")]


def test_each_translator_gets_its_own_codes():
    assert translator_codes("google", "en", "jv", {}) == ["en", "jw"]
    assert translator_codes("mymemory", "en", "sw", {}) == ["en-GB", "sw-KE"]
    assert translator_codes("google", "en", "xx", {"xx": "yy"}) == ["en", "yy"]
    with pytest.raises(ParcError, match="google has no language 'fon'"):
        translator_codes("google", "en", "fon", {})


def test_local_models_are_steered_by_their_own_codes():
    def tokenizer(*tokens, **more):
        return SimpleNamespace(get_vocab=lambda: {token: at for at, token in enumerate(tokens)}, **more)

    nllb, m2m = tokenizer("eng_Latn", "swh_Latn"), tokenizer(lang_code_to_id={"sw": 7}, get_lang_id={"sw": 7}.get)
    assert (steer(nllb, {}, "", "en", "sw"), nllb.src_lang) == (("", 1), "eng_Latn")
    assert (steer(m2m, {}, "", "en", "sw"), m2m.src_lang) == (("", 7), "en")
    marian = {"model_type": "marian"}
    assert steer(tokenizer(">>swh<<"), marian, "", "en", "sw") == (">>swh<< ", None)
    assert steer(tokenizer(target_lang="sw"), marian, "", "en", "sw") == ("", None)
    for wrong, config in [(nllb, {}), (m2m, {}), (tokenizer(target_lang="de"), marian)]:
        with pytest.raises(ParcError, match="does not translate into 'te'"):
            steer(wrong, config, "", "en", "te")


@pytest.mark.real
def test_t5_translates_into_german():
    texts = ["The house is small. The water is cold.", "Thank you."]
    done = {one.source: one.translation for one in translate_locally("google-t5/t5-small", ["en", "de"], "fp32", texts)}
    assert "Haus" in done[texts[0]] and "Wasser" in done[texts[0]] and "dank" in done[texts[1]].lower()


def test_each_kind_of_damage_raises_its_flag():
    english = [f"The weather in town number {number} is fine today" for number in range(8)]
    fine = "Өнөөдөр хотод цаг агаар маш сайхан байна"
    texts = [
        fine,
        fine,
        None,
        english[3],
        "Өнөөдөр",
        "Цаг агаар " + "маш сайхан " * 6,
        "Leo hali ya hewa mjini ni nzuri",
        fine + "!",
    ]
    raised = flags(make_rows(texts), make_rows(english), "Cyrl")
    assert {flag: raised.filter(flag)["id"].to_list() for flag in FLAGS} == {
        **{"repeat": ["2"], "empty": ["3"], "untranslated": ["4"], "cut_short": ["5"], "looping": ["6"]},
        "wrong_script": ["4", "7"],
    }
    assert not any(flags(make_rows(["今天城里的天气非常好。"]), make_rows(english[:1]), "Hans").drop("id").row(0))


@pytest.mark.parametrize("seed", range(5))
def test_rows_dropped_without_ids_are_found(seed):
    generator = random.Random(seed)
    source = [f"{'word ' * generator.randint(2, 40)}{generator.randrange(10_000)}" for _ in range(120)]
    kept, labels = sorted(generator.sample(range(120), 100)), ["a"] * 60 + ["b"] * 60
    translated = make_rows([source[at].replace("word", "maneno") for at in kept], label=[labels[at] for at in kept])
    assert align(translated, make_rows(source, label=labels)).tolist() == kept


def test_reference_scores_are_sacrebleus_on_rows_joined_by_id():
    machine = make_rows(["the cat sat on a mat", "it rains a lot here"], text_b=["one two three", "b"], id=["2", "1"])
    human = make_rows(["it rains so much here", "the cat sat on the mat", "c"], text_b=["b", "one two four", "d"])
    found = against_references(machine, human, lambda texts: np.ones((len(texts), 1)), "sw")
    ours = ["the cat sat on a mat", "it rains a lot here", "one two three", "b"]
    theirs = [["the cat sat on the mat", "it rains so much here", "one two four", "b"]]
    assert found["bleu"] == pytest.approx(sacrebleu.corpus_bleu(ours, theirs).score)
    assert found["chrf"] == pytest.approx(sacrebleu.corpus_chrf(ours, theirs).score)
