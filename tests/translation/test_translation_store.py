"""What the translate stage keeps, and what planning sees of it."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from unittest.mock import patch

import pytest
from servers import KEY, SERVICES, backwards, google, serving

from parc.datasets.rows import make_rows, read_table, write_table
from parc.errors import ParcError
from parc.models.hub import Model
from parc.storage.files import digest
from parc.translation.codes import translator_codes
from parc.translation.folders import find_folder
from parc.translation.settings import URL_VARIABLE, TranslatorSettings
from parc.translation.store import Outcome
from parc.workflow.settings.sets import Translate
from parc.workflow.stages import translate
from parc.workflow.stages.job import Job as StageJob
from parc.workflow.used_translations import revision_of


class Job:
    """The translate stage, for one translator and language."""

    def __init__(self, folder, language="sw", **settings):
        self.folder = folder
        self.root = folder / "translations"
        self.settings = TranslatorSettings(requests_per_second=1000, attempts=1, **settings)
        self.codes = translator_codes(self.settings.service, "en", language, {})

    def run(self, *texts, task="tickets"):
        rows = self.folder / "en.parquet"
        write_table(make_rows(texts), rows)
        settings = Translate(
            english=str(rows),
            task=task,
            language="sw",
            codes=self.codes,
            translator=replace(self.settings, url=None),
            identity=find_folder(self.root, self.settings).identity,
            revision=self.stamp()[1],
            translations=str(self.root),
        )
        job = StageJob([self.folder / "out.parquet"])
        with patch.dict(os.environ, {URL_VARIABLE: self.settings.url} if self.settings.url else {}):
            translate.run(settings, job)
        return read_table(job.output)["text"].to_list()

    @property
    def store(self):
        return find_folder(self.root, self.settings).store(self.codes)

    def stamp(self):
        return find_folder(self.root, self.settings).identity, revision_of(self.folder / "out.parquet", self.store)

    def edit(self, old, new):
        assert old in self.store.read_text()
        self.store.write_text(self.store.read_text().replace(old, new))

    def append(self, content):
        self.store.parent.mkdir(parents=True, exist_ok=True)
        with self.store.open("ab") as file:
            file.write(content.encode() if isinstance(content, str) else content)


def line(source, translation, error=None):
    entry = {"format": 1, "task": "tickets", "id": "1", "source": source, "translation": translation, "error": error}
    return json.dumps(entry, ensure_ascii=False) + "\n"


def write_unrecorded(path, *lines):
    """A store as version 0.1.0 left it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(lines))


@pytest.fixture
def server():
    with serving(lambda fields: (400, "") if fields["q"] == "fails" else google(fields)) as server:
        yield server


@pytest.fixture
def job(tmp_path, server):
    return Job(tmp_path, service="google", url=server.url)


@pytest.fixture
def model(tmp_path, monkeypatch):
    """A model's folder. It translates into the text of its weights."""
    folder = tmp_path / "mt"
    folder.mkdir()
    (folder / "config.json").write_text("{}")
    weights = folder / "model.safetensors"
    weights.write_text("old")
    monkeypatch.setattr(
        "parc.workflow.stages.translate.translate_locally",
        lambda _name, _codes, _precision, _device, texts: [Outcome(text, weights.read_text()) for text in texts],
    )
    return folder


def test_another_url_gets_its_own_translations_and_the_old_are_kept(tmp_path, job, server):
    assert job.run("one") == ["sw:one"]
    with serving(backwards) as other:
        moved = Job(tmp_path, service="google", url=other.url)
        assert moved.stamp() != job.stamp()
        assert moved.run("one") == moved.run("one") == ["eno"]
    assert job.run("one") == ["sw:one"]
    assert (len(server.requests), len(other.requests)) == (1, 1)


def test_a_urls_credentials_are_not_written_and_may_change(tmp_path, server):
    def address(secret, model="a"):
        return server.url.replace("//", f"//me:{secret}@") + f"t0ken/?api_key={secret}&model={model}"

    for secret in (KEY, "rotated"):
        assert Job(tmp_path, service="google", url=address(secret)).run("one") == ["sw:one"]
    assert len(server.requests) == 1
    Job(tmp_path, service="google", url=address(KEY, model="b")).run("one")
    assert len(server.requests) == 2
    written = "".join(f"{path.name}{path.read_text()}" for path in (tmp_path / "translations").glob("*/*"))
    assert not any(secret in written for secret in (KEY, "rotated", "t0ken"))


def test_new_weights_get_their_own_translations(tmp_path, model):
    job = Job(tmp_path, model=str(model))
    assert job.run("one") == ["old"]
    job.edit("old", "corrected")
    stamp = job.stamp()
    (model / "model.safetensors").write_text("new")
    assert job.stamp()[0] != stamp[0]
    assert job.run("one") == ["new"]
    (model / "model.safetensors").write_text("old")
    assert job.run("one") == ["corrected"]
    assert job.stamp()[0] == stamp[0]


def test_a_branch_that_moved_gets_its_own_translations(tmp_path, model, monkeypatch):
    job = Job(tmp_path, model="someone/mt")
    for commit in ("a", "b"):
        monkeypatch.setattr("parc.translation.folders.resolve", lambda name, at=commit: Model(name, at * 40, False))
        (model / "model.safetensors").write_text(commit)
        assert job.run("one") == [commit]


def test_an_unrecorded_folder_goes_to_the_first_translator(tmp_path, job, server):
    write_unrecorded(job.root / "google/en-sw.jsonl", line("one", "moja"))
    stamp = job.stamp()
    assert job.run("one") == ["moja"]
    assert not server.requests
    assert job.stamp() == stamp
    assert Job(tmp_path, service="google", url=server.url + "other").run("one") == ["sw:one"]


def test_a_models_translations_outlive_it_unless_there_are_several(tmp_path, model):
    job = Job(tmp_path, model=str(model))
    write_unrecorded(job.root / f"mt-{digest(str(model))[:6]}/en-sw.jsonl", line("one", "moja"))
    away = model.rename(tmp_path / "away")
    assert job.run("one") == ["moja"]
    away.rename(model)
    assert job.run("one", "two") == ["moja", "old"]
    (model / "model.safetensors").write_text("new")
    assert job.run("one") == ["new"]
    shutil.rmtree(model)
    with pytest.raises(ParcError, match="does not exist"):
        job.run("one")


@pytest.mark.parametrize(
    "service, language, file, expected",
    [
        ("microsoft", "zh", "en-zh", "kept"),
        ("microsoft", "zh", "en-zh-Hans", "kept"),
        ("deepl", "pt", "en-pt", "kept"),
        ("yandex", "sw", "en-sw", "kept"),
        ("microsoft", "ku", "en-ku", "kmr:one"),  # that file holds Central Kurdish
        ("microsoft", "sr", "en-sr", "sr-Cyrl:one"),
    ],
)
def test_a_file_under_another_code_is_used_if_it_is_the_same_language(
    tmp_path, monkeypatch, service, language, file, expected
):
    monkeypatch.setenv(f"{service.upper()}_API_KEY", KEY)
    write_unrecorded(tmp_path / f"translations/{service}/{file}.jsonl", line("one", "kept"))
    with serving(SERVICES[service]) as server:
        assert Job(tmp_path, language, service=service, url=server.url).run("one") == [expected]


def test_stored_error_notices_are_fetched_again(tmp_path):
    notices = {
        "one": "'XX' IS AN INVALID TARGET LANGUAGE . EXAMPLE: LANGPAIR=EN|IT",
        "two": "PLEASE SELECT TWO DISTINCT LANGUAGES",
        "It says no query specified": "Inasema NO QUERY SPECIFIED",
    }
    write_unrecorded(tmp_path / "translations/mymemory/en-GB-sw-KE.jsonl", *(line(*pair) for pair in notices.items()))
    with serving(SERVICES["mymemory"]) as server:
        job = Job(tmp_path, service="mymemory", url=server.url)
        stamp = job.stamp()
        assert job.run(*notices) == ["sw-KE:one", "sw-KE:two", "Inasema NO QUERY SPECIFIED"]
    assert job.stamp() == stamp


def test_appending_never_changes_the_stamp(job):
    stamp = job.stamp()
    assert not job.root.exists()
    job.run("one", "fails")
    job.run("one", "two", task="other")
    job.append('{"format": 1, "task": "oth')
    job.run("three", "fails")
    assert job.stamp() == stamp


CORRECTIONS = {
    "edited": (lambda job: job.edit("sw:one", "moja"), ["moja", None]),
    "added": (lambda job: job.append('{"source": "one", "translation": "moja"}'), ["moja", None]),
    "added above": (lambda job: job.store.write_text(line("one", "moja") + job.store.read_text()), ["moja", None]),
    "filled in": (lambda job: job.edit('"translation": null', '"translation": "moja"'), ["sw:one", "moja"]),
    "emptied": (lambda job: job.edit("sw:one", ""), ["sw:one", None]),
    "deleted": (lambda job: job.store.unlink(), ["sw:one", None]),
}


@pytest.mark.parametrize("correction", CORRECTIONS)
def test_a_correction_reruns_the_job_once(job, correction):
    correct, expected = CORRECTIONS[correction]
    job.run("one", "fails")
    before = job.stamp()
    correct(job)
    corrected = job.stamp()
    assert corrected != before
    assert job.run("one", "fails") == expected
    assert job.stamp() == corrected


def test_a_store_that_is_put_back_or_replaced_whole_reruns_the_job(job):
    job.run("one")
    whole = {path: path.read_bytes() for path in job.store.parent.iterdir()}
    job.edit("sw:one", "typo")
    job.run("one")
    with_typo = job.stamp()
    for path, content in whole.items():
        path.write_bytes(content)
    assert job.stamp() != with_typo
    assert job.run("one") == ["sw:one"]


def test_a_correction_can_be_taken_back_by_another_line(job):
    job.run("one")
    job.append(line("one", "moja") + line("one", "sw:one"))
    assert job.run("one") == ["sw:one"]


def test_an_editors_way_of_saving_changes_nothing(job, server, monkeypatch):
    monkeypatch.delattr(os, "pread")
    job.run("one", "two")
    stamp = job.stamp()
    job.store.write_bytes(b"\xef\xbb\xbf" + job.store.read_bytes().rstrip().replace(b"\n", b"\r\n\r\n"))
    assert job.run("one", "two", "three") == job.run("one", "two", "three") == ["sw:one", "sw:two", "sw:three"]
    assert len(server.requests) == 3
    assert job.stamp() == stamp


def test_a_line_cut_at_any_byte_is_whole_or_passed_over(job):
    whole = line('a "b"', "é\\ 語").encode()
    job.append(b"".join(whole[:length] + b"\n" for length in range(whole.index("語".encode()) + 4)) + b"\0\0\0")
    assert job.run('a "b"') == ['sw:a "b"']
    job.append(b"".join(line("one", "moja").encode()[:length] + b"\n" for length in range(100)))
    assert job.run("one") == ["moja"]


def test_a_correction_that_lacks_its_last_brace_is_used(job):
    job.append(line("one", "moja").replace("}", ""))
    assert job.run("one") == ["moja"]


@pytest.mark.parametrize(
    "content, message",
    [
        (line("one", "moja").replace("moja", 'sema "moja"'), "not valid JSON"),
        (line("one", "moja").replace('moja"', "moja"), "not valid JSON"),
        (line("one", "moja").replace("}", ",}"), "not valid JSON"),
        ('{"format": 1, "source": "one", "translation": "moja}', "not valid JSON"),
        ("one = moja", "not valid JSON"),
        (line("one", "é").encode("cp1252"), "not UTF-8"),
        ('{"id": "1", "translation": "moja"}', 'needs a "source"'),
        ('{"source": "one", "translaton": "moja"}', 'needs a "source" and a "translation"'),
        ('{"source": "one", "translation": 1}', "a text in quotes"),
        ('["one", "moja"]', 'needs a "source"'),
        ('{"format": 2}', "later version"),
    ],
)
def test_a_broken_line_is_named(job, server, content, message):
    job.append(line("two", "mbili"))
    job.append(content)
    for read in (job.stamp, lambda: job.run("one")):
        with pytest.raises(ParcError, match=f"en-sw.jsonl, line 2 .*{message}"):
            read()
    assert not server.requests


def test_a_damaged_record_is_named(job):
    job.run("one")
    (job.store.parent / "translator.json").write_text("{")
    with pytest.raises(ParcError, match="translator.json is damaged"):
        job.run("one")


def test_planning_imports_nothing_heavy():
    code = "import sys, parc.translation.folders, parc.translation.store; print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "transformers", "polars", "requests"} & set(modules)
