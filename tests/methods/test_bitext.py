import numpy as np
import polars as pl
import pytest

from parc.errors import ParcError
from parc.methods.bitext import sound_pairs, without_slipped_pairs

LENGTHS = np.random.default_rng(0).integers(20, 200, 1001)


def bitext(slips_at):
    """The row `slips_at` is missing from one side."""
    texts = ["a" * length for length in np.delete(LENGTHS, slips_at)]
    english = [f"{row} " + "b" * length for row, length in enumerate(LENGTHS[:-1])]
    return pl.DataFrame({"text": texts, "text_b": english})


def test_a_sound_bitext_is_kept_whole_even_if_sorted_by_length(caplog):
    for pairs in (bitext(1000), bitext(1000).sort("text")):
        assert without_slipped_pairs(pairs).equals(pairs)
    assert not caplog.text


@pytest.mark.parametrize("row", [500, 800])
def test_the_pairs_after_a_slip_are_left_out_and_the_place_is_named(caplog, row):
    assert without_slipped_pairs(bitext(row)).equals(bitext(row).head(row))
    assert f"near '{row} b" in caplog.text


def test_sound_pairs_have_neither_slipped_nor_the_same_text_twice():
    assert sound_pairs(bitext(800)).equals(bitext(800).head(800))
    with pytest.raises(ParcError, match="the same text twice"):
        sound_pairs(bitext(1000).with_columns(text="text_b"))


def test_a_bitext_that_has_mostly_slipped_is_refused():
    with pytest.raises(ParcError, match=r"600 of the bitext's 1,000 pairs .* near '400 b"):
        without_slipped_pairs(bitext(400))
