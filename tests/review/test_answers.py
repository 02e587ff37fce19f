import polars as pl
import pytest

from parc.errors import ParcError
from parc.formats.file import TableFile
from parc.review.answers import (
    as_keys,
    check_texts_intact,
    drawn_texts,
    has_answers,
    in_answer_order,
    open_answers,
    read_answers,
)
from parc.review.keys import text_keys

HEADER = "text,label,sample,answered,keys,drawn_from,parc_answers\n"


def answers(tmp_path, *contents, **names):
    paths = [tmp_path / f"{number}.csv" for number in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_text(content)
    return read_answers([TableFile(path, **names) for path in paths], pair=False)


def at(time, label):
    return f"{HEADER}one,{label},teach,{time},,f,1\n"


@pytest.mark.parametrize(
    ("contents", "expected"),
    [
        ([at("2026-03-02T10:00:00Z", "new"), at("2026-03-01T10:00:00Z", "old")], "new"),
        ([at("2026-03-01T10:00:00Z", "new"), at("2026-03-01T12:00:00+03:00", "old")], "new"),
        ([at("2026-03-01T10:00:00Z", "old"), at("2026-03-01T10:00:00Z", "new")], "new"),
        ([at("2026-03-01T10:00:00Z", "old"), "text,label\none,new\n"], "new"),
        (["text,label\none,old\n", at("2026-03-01T10:00:00Z", "new")], "new"),
        ([at("2026-03-01T10:00:00Z", "kept"), "text,label\none,\ntwo,a\n"], "kept"),
        (["text,label,answered\none,old,yes\none,new,no\n"], "new"),
    ],
)
def test_the_later_answer_counts(tmp_path, contents, expected):
    assert in_answer_order(answers(tmp_path, *contents)).filter(text="one")["label"][-1] == expected


def test_skipped_rows_stay_in_the_sample_and_those_never_reached_do_not(tmp_path):
    rows = [
        ("a", "random", [1]),
        ("", "random", [2, 7]),
        ("b", "random", [3]),
        ("", "random", [4, 8]),
        ("a", "teach", [5]),
    ]
    lines = [
        f"t{keys[0]},{label},{kind},,{' '.join(f'k{key:016x}' for key in keys)},f,1\n" for label, kind, keys in rows
    ]
    found = answers(tmp_path, HEADER + "".join(lines))
    assert found.select("key", "label").rows() == [(1, "a"), (2, None), (3, "b"), (5, "a")]
    assert drawn_texts(found)["key"].to_list() == [1, 2, 7, 3]


def test_a_table_of_ones_own_may_have_the_inputs_columns(tmp_path):
    found = answers(tmp_path, "comment,label,sample\none,a,B7\n", "text,label\none,b\n", text_column="comment")
    assert found.select("text", "label", "sample").rows() == [("one", "a", None), ("one", "b", None)]
    assert found["key"].n_unique() == 1 and found["key"].dtype == pl.UInt64 and drawn_texts(found).is_empty()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (f"{HEADER}one,a,random,,,f,2\n", "format 2"),
        (f"{HEADER}one,,random,,,f,1\n", "no row with both a text and a label"),
        ("text,label\n", "no row with both a text and a label"),
        ("", "empty. It needs a header with the column 'text'"),
        ("text,prediction\none,a\n", "no column 'label'"),
    ],
)
def test_what_holds_no_answers_is_refused(tmp_path, content, message):
    with pytest.raises(ParcError, match=message):
        answers(tmp_path, content)


def test_a_table_that_is_no_review_has_no_answers_whatever_its_columns(tmp_path):
    path = tmp_path / "out.jsonl"
    path.write_text('{"text": "one", "label": "a", "Label": "b"}\n')
    assert not has_answers(path)


def test_texts_that_lost_their_letters_are_not_learnt_from(tmp_path):
    texts = ["kweli??", "کمرہ گندا تھا"]
    keys = text_keys(pl.Series(texts), pl.Series([None, None], dtype=pl.String))
    lines = [f"{text},a,random,,{as_keys([key])},f,1\n" for text, key in zip(texts, keys, strict=True)]
    file = TableFile(tmp_path / "answers.csv")
    file.path.write_text(HEADER + "".join(lines))
    check_texts_intact(open_answers(file), pair=False)
    file.path.write_text(HEADER + "".join(lines), encoding="cp1252", errors="replace")
    with pytest.raises(ParcError, match=r"lost letters .* as in '\?\?\?\? "):
        check_texts_intact(open_answers(file), pair=False)
