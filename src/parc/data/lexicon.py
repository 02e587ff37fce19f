"""A user's bilingual dictionary."""

from pathlib import Path

from parc.data.tables import open_table
from parc.data.text import tidy
from parc.errors import ParcError


def read_dictionary(path: str, encoding: str | None = None, sheet: str | None = None) -> dict[str, list[str]]:
    """From a table with the columns `word` and `translation`, or a .txt file with a word and its translation a line."""
    table, entries = open_table(Path(path).expanduser(), "word", encoding, sheet), dict[str, list[str]]()
    if table.format != "txt" and table.find("translation") is None:
        raise ParcError(f"{path} has no column 'translation'. A dictionary needs `word` and `translation`.")
    for chunk in table.chunks:
        words = chunk.texts(table.find("word") or 0)
        if table.format == "txt":
            pairs = [[*(line or "").split(maxsplit=1), None, None][:2] for line in words]
        else:
            pairs = list(map(list, zip(words, chunk.texts(table.find("translation") or 0), strict=True)))
        for word, translation in (map(tidy, pair) for pair in pairs):
            if word and translation:
                entries.setdefault(word.casefold(), []).append(translation)
    if not entries:
        raise ParcError(f"{path} has no word with a translation. Give a word and its translation on each line.")
    return {word: sorted(set(translations)) for word, translations in entries.items()}
