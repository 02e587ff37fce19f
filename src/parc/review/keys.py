"""Numbers that stand for texts and rows. Answers hold them, so they must be the same in every release."""

from hashlib import blake2b

import numpy as np
import polars as pl

LOOSE_ACCENT = "[\u0300-\u036f\u0653-\u0655\u1161-\u11c2\u3099\u309a]"  # and the parts of Hangul syllables


def text_keys(text: pl.Series, text_b: pl.Series) -> pl.Series:
    """64 bits for each text or pair, whichever format it went through."""
    both = pl.select(pl.concat_str(_plain(text), _plain(text_b), separator="\0", ignore_nulls=True)).to_series()
    digests = b"".join([blake2b(one, digest_size=8).digest() for one in both.cast(pl.Binary).to_list()])
    return pl.Series("key", np.frombuffer(digests, "<u8"))


def lots(rows: pl.DataFrame, seed: int = 0) -> pl.Series:
    """A number for each row, by its `key` and its `row`. Sorting by it shuffles the rows, copies of a text included."""
    places = scrambled(rows["row"].to_numpy().astype(np.uint64) + scrambled(np.array([seed], np.uint64)))
    return pl.Series("lot", scrambled(rows["key"].to_numpy() ^ places))


def scrambled(numbers: np.ndarray) -> np.ndarray:
    """SplitMix64's output function, on unsigned 64-bit numbers."""
    numbers = numbers + np.uint64(0x9E3779B97F4A7C15)
    numbers = (numbers ^ (numbers >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    numbers = (numbers ^ (numbers >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return numbers ^ (numbers >> np.uint64(31))


def _plain(texts: pl.Series) -> pl.Series:
    """A CSV output has an apostrophe before what looks like a formula, and spreadsheets change the line ends."""
    trimmed = texts.str.strip_chars().str.strip_chars_start("'").str.strip_chars_start()
    plain = trimmed.str.replace_all("\r", "", literal=True)
    accented = plain.str.contains(LOOSE_ACCENT).arg_true()  # to compose every text would take as long as all else
    return plain.scatter(accented, plain[accented].str.normalize("NFC")) if len(accented) else plain
