"""From a workbook of texts to figures: classify, review in a browser, classify with the answers, and summary."""

import random
import string

import openpyxl
import polars as pl
from project import read, spelt, write_csv
from reviewing import DESKTOP, LABELS, PHONE, Speaker, chromium, command, fill_workbook, workbook_rows

TEXTS, NUMBERS = spelt(1, 3, 40)
# The pool knows nothing of these letters, and half of the rows are about billing.
TRUTH = {
    text: LABELS[number] for at, (text, number) in enumerate(zip(TEXTS, NUMBERS, strict=True)) if number == 0 or at < 60
}
POOL = [("charged twice", "billing"), ("wrong invoice", "billing"), ("no signal", "outage"), ("line is down", "outage")]
POOL += [("thank you", "praise"), ("good work", "praise")]


def write_feedback(path):
    book = openpyxl.Workbook()
    book.active.append(["region", "comment"])
    for at, text in enumerate([*TRUTH, None]):
        book.active.append([["north", "south"][at % 2], text])
    book.save(path)


def accuracy(rows):
    return sum(row["prediction"] == TRUTH[row["comment"]] for row in rows) / len(rows)


def answer_page(start, folder, device):
    """By touch on a phone, and otherwise from the keyboard. Returns the rows that it saved."""
    with start(folder / device, PHONE if device == "phone" else DESKTOP) as browser:
        speaker = Speaker(browser, folder / "review.html")
        assert speaker.page.locator("#labels small").all_text_contents() == ["Money.", "Faults.", "Thanks."]
        for _ in range(24):
            label = TRUTH[speaker.text]
            if device == "phone":
                speaker.choose(label)
            else:
                speaker.type(str(1 + LABELS.index(label)))
        return {row["text"]: row["label"] for row in read(speaker.save())}


def test_from_a_workbook_to_figures(tmp_path, monkeypatch, capfd, retriever):
    def parc(line):
        return command(capfd, *line.split())

    monkeypatch.chdir(tmp_path)
    write_feedback("feedback.xlsx")
    write_csv(tmp_path / "pool.csv", POOL)
    (tmp_path / "codebook.txt").write_text("billing: Money.\noutage: Faults.\npraise: Thanks.\n")
    classify = "classify feedback.xlsx --text-column comment --precision fp32"
    fit = f"{classify} --pool pool.csv --labels codebook.txt --retriever {retriever}"
    parc(f"{fit} --save model -o first.xlsx")

    parc("review first.xlsx --rows 24 -o review.html")
    with chromium() as start:
        answered = answer_page(start, tmp_path, "desktop")
        assert answer_page(start, tmp_path, "phone") == answered

    parc(f"{fit} --checked review-answers.csv -o second.xlsx")
    parc(f"{classify} --load model --checked review-answers.csv -o loaded.xlsx")
    first, second, loaded = (workbook_rows(f"{name}.xlsx")[:-1] for name in ("first", "second", "loaded"))
    assert [row["prediction"] for row in loaded] == [row["prediction"] for row in second]
    assert {row["comment"] for row in second if row["checked"]} == set(answered)
    assert accuracy([row for row in second if row["checked"]]) == 1
    assert accuracy([row for row in second if not row["checked"]]) > accuracy(first) + 0.2

    parc("review second.xlsx --rows 16 -o again.xlsx")
    assert not {row["text"] for row in workbook_rows("again.xlsx")} & set(answered)
    fill_workbook(tmp_path / "again.xlsx", TRUTH.get)
    checked = "--checked review-answers.csv --checked again.xlsx"
    parc(f"{classify} --load model {checked} -o third.xlsx")
    assert sum(bool(row["checked"]) for row in workbook_rows("third.xlsx")) == 40

    for labelled in ("first.xlsx", "third.xlsx"):
        parc(f"summary {labelled} {checked} -o shares.csv")
        shares = pl.read_csv("shares.csv").sort("label")
        assert shares["label"].to_list() == LABELS
        assert (shares["share_low"] <= pl.Series([0.5, 0.25, 0.25])).all()
        assert (shares["share_high"] >= pl.Series([0.5, 0.25, 0.25])).all()
        assert (shares["share_high"] - shares["share_low"]).max() < 0.5
    parc(f"summary third.xlsx {checked} --by region -o summary.html")
    assert all(name in (tmp_path / "summary.html").read_text() for name in [*LABELS, "north", "south"])


def test_answers_that_were_learnt_from_do_not_flatter_the_accuracy(tmp_path, parc, capfd):
    """These labels have nothing to do with the texts, so a third of the guesses can be right."""
    generator = random.Random(0)
    truth = {"".join(generator.choices(string.ascii_lowercase, k=20)): generator.choice(LABELS) for _ in range(150)}
    write_csv(tmp_path / "pool.csv", POOL)
    write_csv(tmp_path / "in.csv", [(text,) for text in truth], ["text"])
    parc("in.csv --pool pool.csv -o out.csv")
    command(capfd, "review", "out.csv", "-o", "review.xlsx")
    fill_workbook(tmp_path / "review.xlsx", truth.get)
    parc("in.csv --pool pool.csv --checked review.xlsx -o out.csv")
    command(capfd, "summary", "out.csv", "--checked", "review.xlsx", "-o", "shares.csv")
    assert pl.read_csv("shares.csv")["accuracy_low"][0] <= 0.4


def test_sets_of_labels_and_a_very_long_text_go_through_a_workbook(tmp_path, parc, capfd):
    truth = {"=one": ["billing", "outage"], "two": ["(none of these)"], "x" * 40_000: ["outage"], "four": ["outage"]}
    write_csv(tmp_path / "pool.csv", [*POOL, ("no signal, yet a bill", "billing;outage"), ("hello", "")])
    write_csv(tmp_path / "in.csv", [(text,) for text in truth], ["description"])  # as a column of the codebook is named
    classify = "in.csv --pool pool.csv --text-column description --multi-label --other nothing"
    parc(f"{classify} -o first.jsonl")
    command(capfd, "review", "first.jsonl", "-o", "review.xlsx")
    fill_workbook(tmp_path / "review.xlsx", lambda shown: next(truth[text] for text in truth if text.startswith(shown)))
    parc(f"{classify} --checked review.xlsx -o second.csv")
    assert [row["prediction"] for row in read("second.csv")] == ["billing;outage", "nothing", "outage", "outage"]
    command(capfd, "summary", "first.jsonl", "--checked", "review.xlsx", "-o", "shares.csv")
    shares = dict(pl.read_csv("shares.csv").select("label", "share").rows())
    assert shares == {"billing": 0.25, "outage": 0.75, "praise": 0, "nothing": 0.25}
