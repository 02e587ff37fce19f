"""A report is sent to others, so it holds none of the sender's folders."""

import pytest

from parc.report.paths import short_names, without_paths


@pytest.mark.parametrize(
    "names",
    [
        {"/data/models/bert/": "bert", "org/labse": "labse"},
        {"mbert": "mbert", "/data/tuned/mbert": "tuned/mbert"},
        {"/x/a/best/model": "a/best/model", "/x/b/best/model": "b/best/model"},
        {"C:\\Users\\me\\one\\m": "one/m", "\\\\server\\share\\two\\m": "two/m", "D:/n": "n"},
        {"m": "m", "~/m": "m (2)", "/home/me/m": "m (3)"},
    ],
)
def test_short_names_differ(monkeypatch, names):
    monkeypatch.setenv("HOME", "/home/me")
    assert short_names(names) == names


@pytest.mark.parametrize(
    "message, expected",
    [
        ("/my data/a/sw.csv: 2 rows", "a/sw.csv: 2 rows"),
        ("/home/my name/sw.csv: 2 rows", "b/sw.csv: 2 rows"),
        ("The part /home/my name/.cache/x.parquet is damaged.", "The part x.parquet is damaged."),
        ("In /var/cache (Errno 13: '/var/my cache/x.tmp').", "In cache (Errno 13: 'x.tmp')."),
        ("See C:\\Users\\me\\x.csv, D:/y/z.csv and \\\\host\\share\\w.", "See x.csv, z.csv and w."),
        ("The label '/r/news' is rare.", "The label '/r/news' is rare."),
        ("results/rows/a.parquet: 1 / 2 and/or https://example.org/a </s>", None),
    ],
)
def test_notices_lose_their_folders(monkeypatch, message, expected):
    monkeypatch.setenv("HOME", "/home/my name")
    names = {"/my data/a/sw.csv": "a/sw.csv", "~/sw.csv": "b/sw.csv"}
    assert without_paths(message, names, ["/r/news"]) == (expected or message)
