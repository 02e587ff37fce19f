"""The review's page, in a real browser."""

import csv

import pytest
from reviewing import DESKTOP, PHONE, Speaker, chromium, command, write_labelled

from parc.datasets.rows import as_typed
from parc.formats.file import TableFile
from parc.review.answers import read_answers

HOSTILE = "</script><script>document.title='hacked'</script><img src=x onerror=\"document.title='hacked'\"><!--"
URDU = "@someone کمرہ بہت گندا تھا۔"
AWKWARD = [HOSTILE, URDU, "=SUM(A1)", "'=quoted", 'a "b",\nc', "{{ 1 + 1 }} \u2028 😀", "long" * 10_000]
TEXTS = [f"text number {at}." for at in range(60)]


@pytest.fixture(scope="module")
def start():
    with chromium() as start:
        yield start


@pytest.fixture(scope="module")
def desktop(start, tmp_path_factory):
    with start(tmp_path_factory.mktemp("profile"), DESKTOP) as browser:
        yield browser


@pytest.fixture
def review(tmp_path, capfd):
    def make(texts, *options, name="review", **columns):
        path = tmp_path / f"{name}.html"
        command(capfd, "review", write_labelled(tmp_path / "out.csv", texts, **columns), "-o", path, *options)
        return path

    return make


def labels_in(path, pair=False):
    return dict(as_typed(read_answers([TableFile(path)], pair)).drop_nulls("label").select("text", "label").rows())


def test_the_page_holds_only_the_sampled_texts_and_nothing_of_the_guesses(review):
    options = "--rows", 10, "--teach", 0, "--labels", "billing,outage,praise"
    page = review(TEXTS, *options, customer=["a secret"] * 60).read_text()
    assert sum(text in page for text in TEXTS) == 10 and "secret" not in page
    assert page == review(TEXTS, *options, prediction=["praise"] * 60, confidence=[0.5] * 60).read_text()


def test_on_a_phone_text_stays_text_and_answers_outlast_the_browser(start, review, tmp_path):
    (tmp_path / "codebook.txt").write_text(f"<b>bold</b>: {HOSTILE}\nشکایت: شکایت یا مسئلہ\n+ve: Good.\n")
    path = review(AWKWARD, "--labels", tmp_path / "codebook.txt", prediction=["+ve"] * 7)
    labels = ["<b>bold</b>", "شکایت", "+ve"]
    given = {}

    def answer(speaker, count):
        for _ in range(count):
            text = speaker.text
            direction = speaker.page.locator("#texts p").evaluate("text => getComputedStyle(text).direction")
            assert (direction == "rtl") == (text == URDU)
            assert speaker.page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
            given[text] = labels[len(given) % 3]
            speaker.choose(given[text])

    with start(tmp_path / "profile", PHONE) as browser:
        speaker = Speaker(browser, path)
        assert speaker.page.locator("#labels small").all_text_contents() == [HOSTILE, "شکایت یا مسئلہ", "Good."]
        assert min(button.bounding_box()["height"] for button in speaker.page.get_by_role("button").all()) >= 44
        answer(speaker, 3)
    with start(tmp_path / "profile", PHONE) as browser:
        speaker = Speaker(browser, path)
        assert speaker.count == "3 of 7 answered"
        answer(speaker, 4)
        assert speaker.page.title() == "review · PARC"
        saved = speaker.save()
    assert set(given) == set(AWKWARD) and labels_in(saved) == given
    with saved.open(encoding="utf-8-sig", newline="") as file:
        assert not any(cell.startswith(tuple("=+-@")) for row in csv.reader(file) for cell in row)


def test_the_keyboard_chooses_skips_goes_back_and_saves(desktop, review):
    speaker = Speaker(desktop, review(TEXTS[:5]))
    texts = []
    for key in ("1", "ArrowRight", "2", "3", "ArrowRight"):
        texts.append(speaker.text)
        speaker.type(key)
    speaker.type("ArrowLeft", "ArrowLeft")
    assert speaker.chosen == ["praise"]
    speaker.type("Delete", "ArrowLeft", "Tab", "Enter")
    assert labels_in(speaker.save(by_keyboard=True)) == {texts[0]: "billing", texts[2]: "billing"}
    speaker.type("ArrowRight", "ArrowRight")
    speaker.press("Look again at the 3")
    assert speaker.text == texts[1]
    speaker.page.get_by_role("button", name="outage").dblclick()
    assert (speaker.text, speaker.count) == (texts[3], "3 of 5 answered")


def test_reviews_keep_their_answers_apart_and_tabs_of_one_share_them(desktop, review):
    path = review(TEXTS[10:15])
    first = Speaker(desktop, path)
    second = Speaker(desktop, path)
    first.type("1")
    second.page.get_by_text("1 of 5 answered").wait_for()
    second.type("ArrowRight", "2")
    assert sorted(labels_in(second.save()).values()) == ["billing", "outage"]
    assert Speaker(desktop, review(TEXTS[15:20])).count == "0 of 5 answered"


def test_several_labels_or_none_for_a_pair(desktop, review):
    speaker = Speaker(desktop, review(TEXTS[20:23], "--multi-label", text_b=["second"] * 3))
    assert speaker.page.locator("#texts p").all_text_contents() == [speaker.text, "second"]
    expected = {speaker.text: "billing;praise"}
    speaker.type("3", "2", "2")
    speaker.choose("billing")
    speaker.type("Enter")
    expected[speaker.text] = "[]"
    speaker.choose("None of these")
    speaker.type("1", "1")
    assert labels_in(speaker.save(), pair=True) == expected


def test_one_of_a_thousand_labels_is_found_by_typing(desktop, review):
    labels = [f"topic {at}" for at in range(999, 0, -1)] + ["café"]
    speaker = Speaker(desktop, review(TEXTS[30:33], "--labels", ",".join(labels), prediction=labels[:3]))
    for typed in ("topic 1", "CAFE"):
        speaker.type("/", *typed, "Enter")
    assert list(labels_in(speaker.save()).values()) == ["topic 1", "café"]


def test_with_no_storage_the_page_says_so_and_still_saves(start, review, tmp_path):
    with start(tmp_path / "profile", DESKTOP | {"args": ["--disable-local-storage"]}) as browser:
        speaker = Speaker(browser, review(TEXTS[:3]))
        assert speaker.page.get_by_role("alert").is_visible()
        speaker.type("1", "2")
        assert list(labels_in(speaker.save()).values()) == ["billing", "outage"]
