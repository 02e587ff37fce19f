import json
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import requests
from servers import KEY, SERVICES, as_json, backwards, mymemory, mymemory_reply, page, serving

from parc.config.load import load_config
from parc.config.schema import Translator
from parc.errors import ParcError
from parc.splitting import split
from parc.translation.online import WORKERS, OnlineTranslator
from parc.translation.store import translations

KEYED = ["libre", "deepl", "microsoft", "yandex"]
MANY = [f"text {number}" for number in range(100)]
QUOTA = "MYMEMORY WARNING: YOU USED ALL AVAILABLE FREE TRANSLATIONS FOR TODAY"


@pytest.fixture(autouse=True)
def keys(monkeypatch):
    for service in KEYED:
        monkeypatch.setenv(f"{service.upper()}_API_KEY", KEY)


def translate(server, folder, texts, target="sw", **settings):
    defaults = {"service": "google", "url": server.url, "requests_per_second": 1000, "backoff": 0.01, "attempts": 3}
    translator = OnlineTranslator(Translator(**defaults | settings).settings, ["en", target], folder)
    ids = {text: str(at) for at, text in enumerate(texts)}
    return translations(folder / f"{target}.jsonl", "task", ids, translator)


def stored(folder):
    lines = map(json.loads, (folder / "sw.jsonl").read_text().splitlines())
    return {line["source"]: line["translation"] for line in lines}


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
def test_transient_faults_are_retried_and_lasting_ones_recorded(tmp_path, fault):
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


@pytest.mark.parametrize("service", SERVICES)
def test_each_service_translates_and_recovers_from_transient_faults(tmp_path, service):
    faults = [lambda: time.sleep(2) or (404, "too late"), lambda: (503, ""), lambda: (200, "<html>a proxy</html>")]
    with serving(lambda fields: faults.pop(0)() if faults else SERVICES[service](fields)) as server:
        done = translate(server, tmp_path, ["café & 50%"], service=service, timeout=0.5, attempts=4)
    assert done["café & 50%"].translation.lower() == "sw:café & 50%"
    assert len(server.requests) == 4


def test_deepl_keeps_to_the_pace_the_attempts_and_retry_after(tmp_path):
    replies = [(500, ""), (429, "", {"Retry-After": "1"}), (500, "")]
    started = time.time()
    with serving(lambda _: replies.pop(0)) as server:
        done = translate(server, tmp_path, ["text"], service="deepl", requests_per_second=5)
    assert done["text"].error == "HTTP 500"
    assert (np.array([request["time"] for request in server.requests]) - started >= [0, 0.2, 1.2]).all()


@pytest.mark.parametrize(
    "service, suffix", [("deepl", "v2"), ("deepl", "v2/"), ("microsoft", "translate?api-version=3.0")]
)
def test_a_url_may_name_the_apis_version(tmp_path, service, suffix):
    with serving(SERVICES[service]) as server:
        assert translate(server, tmp_path, ["hi"], service=service, url=server.url + suffix)["hi"].translation
    assert server.requests[0]["url"].count("api-version") <= 1


@pytest.mark.parametrize(
    "service, key, address",
    [
        ("google", "", "https://translate.google.com/m"),
        ("mymemory", "", "https://api.mymemory.translated.net/get"),
        ("deepl", "k", "https://api.deepl.com/v2/translate"),
        ("deepl", "k:fx", "https://api-free.deepl.com/v2/translate"),
        ("microsoft", "k", "https://api.cognitive.microsofttranslator.com/translate"),
        ("yandex", "k", "https://translate.api.cloud.yandex.net/translate/v2/translate"),
    ],
)
def test_the_default_addresses_are_the_makers_own_over_https(tmp_path, monkeypatch, service, key, address):
    asked = []

    def unsent(_session, request, **_options):
        asked.append(request.url.partition("?")[0])
        raise requests.ConnectionError

    monkeypatch.setattr(requests.Session, "send", unsent)
    monkeypatch.setenv(f"{service.upper()}_API_KEY", key)
    translate(SimpleNamespace(url=None), tmp_path, ["hi"], service=service, attempts=1)
    assert asked == [address]


@pytest.mark.parametrize("service", KEYED)
def test_keys_come_from_the_environment_and_go_nowhere_else(tmp_path, monkeypatch, service):
    def reply(fields):
        return (500, str(fields)) if "bad" in fields["body"] else SERVICES[service](fields)

    with serving(reply) as server:
        done = translate(server, tmp_path, ["hello", "bad"], service=service)
        monkeypatch.setenv(f"{service.upper()}_API_KEY", f"old-{KEY}")
        with pytest.raises(ParcError, match="refused.*key") as refusal:
            translate(server, tmp_path, ["more"], service=service)
    assert done["hello"].translation
    assert KEY not in str(refusal.value) + "".join(path.read_text() for path in tmp_path.iterdir())
    assert not any(KEY in request["url"] for request in server.requests)


def test_a_key_is_needed_only_for_new_texts(tmp_path, monkeypatch):
    with serving(SERVICES["yandex"]) as server:
        translate(server, tmp_path, ["hello"], service="yandex")
        monkeypatch.delenv("YANDEX_API_KEY")
        assert translate(server, tmp_path, ["hello"], service="yandex")["hello"].translation == "sw:hello"
        with pytest.raises(ParcError, match="as YANDEX_API_KEY"):
            translate(server, tmp_path, ["more"], service="yandex")


@pytest.mark.parametrize("service", [*KEYED, "mymemory"])
def test_an_unknown_language_stops_the_job_at_once(tmp_path, service):
    with serving(SERVICES[service]) as server, pytest.raises(ParcError, match="`codes`"):
        translate(server, tmp_path, MANY, "xx", service=service)
    assert len(server.requests) <= WORKERS
    assert not (tmp_path / "xx.jsonl").read_text()


@pytest.mark.parametrize(
    "service, reply, message",
    [
        ("google", (404, "<html>Not Found</html>"), "HTTP 404.*deepl.*libre.*`model`"),
        ("libre", (404, ""), "HTTP 404.*`url`"),
        ("deepl", as_json(456, {"message": "Quota exceeded"}), "quota"),
        ("mymemory", mymemory_reply(QUOTA), "quota"),
        ("mymemory", mymemory_reply(QUOTA, 403), "quota"),
        ("mymemory", mymemory_reply("", quotaFinished=True), "quota"),
        ("mymemory", (429, *mymemory_reply(QUOTA, 429)[1:]), "quota"),
    ],
)
def test_a_closed_service_stops_the_job_at_once_and_keeps_what_arrived(tmp_path, service, reply, message):
    first_arrived = threading.Event()

    def answer(fields):
        if "first" in str(fields):
            first_arrived.set()
            time.sleep(0.2)  # still on its way when the others are refused
            return SERVICES[service](fields)
        first_arrived.wait(5)
        return reply

    with serving(answer) as server, pytest.raises(ParcError, match=message):
        translate(server, tmp_path, ["first", *MANY], service=service)
    assert len(server.requests) <= WORKERS
    assert list(stored(tmp_path)) == ["first"]


@pytest.mark.parametrize(
    "reply",
    [
        mymemory_reply("A NOTICE THAT IS NEW TO US", "403"),
        mymemory_reply("BUSY", 503),
        mymemory_reply("NO QUERY SPECIFIED. EXAMPLE REQUEST: GET?Q=HELLO"),
        mymemory_reply("", matches=[{"translation": "another sentence's translation"}]),
    ],
)
def test_mymemorys_errors_are_no_translations(tmp_path, reply):
    with serving(lambda fields: mymemory(fields) if fields["q"] == "hello" else reply) as server:
        done = translate(server, tmp_path, ["hello", "more"], service="mymemory")
    assert done["more"].error
    assert stored(tmp_path) == {"hello": "sw:hello", "more": None}


def test_a_url_needs_its_scheme():
    with pytest.raises(ParcError, match="`url` must be a web address"):
        load_config({"translator": {"service": "libre", "url": "localhost:5000"}}, "mine.yaml")
