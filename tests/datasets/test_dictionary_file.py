"""A dictionary as people save it gives the clean file's entries."""

import pytest

from parc.datasets.dictionary_file import read_dictionary
from parc.errors import ParcError

ENTRIES = {"dog": "wulu", "water": "ji", "ice cream": "galasi", "to eat": "ka dumu", "house": "so"}
COMMON = ["water", "house", "day", "work", "people", "time", "city", "war", "music", "light", "food", "world"]


def read(folder, lines, name="words.txt"):
    (folder / name).write_text("\n".join(lines), "utf-8")
    return read_dictionary(str(folder / name))


@pytest.mark.parametrize("separator", ["\t", ";", "; ", ",", ", ", ": ", " = ", "=", " - ", " | "])
def test_phrases_survive_any_separator(tmp_path, separator):
    lines = ["# my list", *(word + separator + translation for word, translation in ENTRIES.items())]
    assert read(tmp_path, lines) == {word: [translation] for word, translation in ENTRIES.items()}


@pytest.mark.parametrize("separator", [" ", ": ", "\t"])
def test_a_mark_among_the_translations_is_no_separator(tmp_path, separator):
    found = read(tmp_path, [f"dog{separator}wulu, wuluw", f"water{separator}ji, jiw", f"house{separator}so; du"])
    assert found == {"dog": ["wulu, wuluw"], "water": ["ji, jiw"], "house": ["so; du"]}


@pytest.mark.parametrize("separator", [";", ",", "\t\t"])
def test_most_entries_may_be_phrases(tmp_path, separator):
    entries = {"good morning": "i ni sogoma", "thank you": "i ni ce", "dog": "wulu"}
    found = read(tmp_path, map(separator.join, entries.items()))
    assert found == {word: [translation] for word, translation in entries.items()}


def test_a_line_may_have_a_separator_of_its_own(tmp_path, caplog):
    lines = ["dog ba:", "cat ja:ku", "house so:", "thank you = i ni ce", "goat - ba", "cow|misi", "bird;kono", "fish"]
    found = {word: translations[0] for word, translations in read(tmp_path, lines).items()}
    assert list(found) == ["dog", "cat", "house", "thank you", "goat", "cow", "bird"]
    assert list(found.values()) == ["ba:", "ja:ku", "so:", "i ni ce", "ba", "misi", "kono"]
    assert "no translation in 1 of its 8 lines, such as 'fish'" in caplog.text


@pytest.mark.parametrize("separator", ["\t", ",", "|"])
def test_a_third_column_is_not_taken_for_the_translation(tmp_path, separator):
    with pytest.raises(ParcError, match="more than two columns"):
        read(tmp_path, map(separator.join, [("dog", "n", "wulu"), ("eat", "v", "dumu")]))


def test_a_missing_column_says_which_side_is_english(tmp_path):
    with pytest.raises(ParcError, match="`word`, in English"):
        read(tmp_path, ["English,Bambara", "dog,wulu"], "words.csv")


@pytest.mark.parametrize("line, is_swapped", [("{0} {0}ki", False), ("{0}ki {0}", True)])
def test_english_on_the_wrong_side_is_named(tmp_path, caplog, line, is_swapped):
    read(tmp_path, map(line.format, COMMON))
    assert ("swap them" in caplog.text) == is_swapped
