"""Labelled files, the commands that read them, and a speaker who answers a review."""

import csv
import logging
import os
import shutil
import sys
from contextlib import contextmanager

import openpyxl
import pytest

from parc.cli import main

PHONE = {"viewport": {"width": 360, "height": 640}, "is_mobile": True, "has_touch": True}
DESKTOP = {"viewport": {"width": 1200, "height": 800}}
LABELS = ["billing", "outage", "praise"]


def write_labelled(path, texts, **columns):
    """With made-up predictions, unless `columns` has them."""
    places = range(len(texts))
    made_up = {"prediction": [LABELS[at % 3] for at in places], "confidence": [0.4 + at % 6 / 10 for at in places]}
    table = {"text": texts} | made_up | columns
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([table, *zip(*table.values(), strict=True)])
    return path


def command(capfd, *arguments, fails=False):
    """Run `parc`, and return what it printed."""
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stop:
        patch.setattr(sys, "argv", ["parc", *map(str, arguments)])
        main()
    logging.getLogger("parc").handlers.clear()
    printed = "".join(capfd.readouterr())
    assert bool(stop.value.code) == fails, printed
    return printed


def workbook_rows(path):
    header, *rows = openpyxl.load_workbook(path).active.values
    return [dict(zip(header, row, strict=True)) for row in rows]


def fill_workbook(path, answer, count=None):
    """`answer` gives a text's label, or a list for the columns of labels."""
    book = openpyxl.load_workbook(path)
    header, *rows = book.active.rows
    first = [cell.value for cell in header].index("label")
    for row in rows[:count]:
        labels = answer(row[0].value)
        for cell, label in zip(row[first:], labels if isinstance(labels, list) else [labels], strict=False):
            cell.value = label
            cell.data_type = "s"
    book.save(path)
    return path


@contextmanager
def chromium():
    """Yield a function that starts the system's browser with a profile in a given folder."""
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not program:
        pytest.skip("needs Chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        options = {"executable_path": program, "chromium_sandbox": False, "env": dict(os.environ)}
        yield lambda profile, device: playwright.chromium.launch_persistent_context(profile, **options, **device)


class Speaker:
    """Uses a review's page as a person would, and notes all that it requests or throws."""

    def __init__(self, browser, path):
        self.path = path
        self.page = browser.new_page()
        self.page.set_default_timeout(20_000)
        self.requests = []
        self.errors = []
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on("console", lambda message: self.errors.append(message.text))
        self.page.goto(path.as_uri())

    @property
    def text(self):
        return self.page.locator("#texts p").first.text_content()

    @property
    def count(self):
        return self.page.locator("#count").text_content()

    @property
    def chosen(self):
        return self.page.locator("#labels [aria-pressed=true] b").all_text_contents()

    def choose(self, label):
        self._touch(self.page.locator("#labels button").filter(has=self.page.get_by_text(label, exact=True)))

    def press(self, name):
        self._touch(self.page.get_by_role("button", name=name))

    def type(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def save(self, by_keyboard=False):
        with self.page.expect_download() as download:
            self.type("Control+s") if by_keyboard else self.press("Save answers")
        path = self.path.with_name(download.value.suggested_filename)
        download.value.save_as(path)
        assert not self.errors and set(self.requests) == {self.path.as_uri()}
        return path

    def _touch(self, button):
        if self.page.viewport_size == PHONE["viewport"]:
            button.tap()
        else:
            button.click()
