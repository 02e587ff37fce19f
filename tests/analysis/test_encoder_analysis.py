"""Studies of an encoder, from tables of rows to the table of measures."""

import polars as pl
import pytest
from project import spelt

from parc.analysis.encoder_analysis import COLUMNS, analyse_encoders
from parc.analysis.encoder_study import EncoderStudy, StudySets
from parc.datasets.rows import make_rows
from parc.models.engine import Engine

ENGLISH = spelt(0, 2, 15)[0]
POOL = spelt(1, 2, 40)[0]


@pytest.fixture
def stored(tmp_path):
    def store(name, texts):
        make_rows(texts).write_parquet(tmp_path / name)
        return str(tmp_path / name)

    return store


def analysed(model, languages, pool=None):
    return analyse_encoders(Engine(None, "fp32"), [EncoderStudy("t", model, "en" if pool else None, pool, languages)])


def measures_of(table, **where):
    return dict(table.filter(**where)["measure", "value"].rows())


def test_a_copy_of_english_is_as_near_as_can_be_and_a_strange_script_is_unknown(bert, stored):
    english = stored("en", ENGLISH)
    languages = {
        "en": StudySets(english),
        "af": StudySets(stored("af", ENGLISH), english),
        "te": StudySets(stored("te", [f"{text} తెలుగు" for text in ENGLISH]), english),
    }
    table = analysed(bert, languages, stored("pool", POOL))
    assert table.schema == COLUMNS
    assert table["task", "model", "source"].unique().rows() == [("t", bert, "en")]
    copy = measures_of(table, language="af", layer=2)
    assert copy.pop("cka_shuffled") < 0.9
    assert copy == pytest.approx(dict.fromkeys(["cka", "retrieval", "retrieval_centred", "retrieval_procrustes"], 1))
    assert table.filter(measure="unknown_rate", value=0)["language"].to_list() == ["en", "af"]
    assert table.filter(measure="type_overlap")["value"].to_list() == [1, 1, 1]
    assert table.filter(measure="language_id")["language", "layer"].rows() == [(None, 0), (None, 1), (None, 2)]


def test_the_rotation_is_fitted_to_parallel_pools_where_there_are_any(bert, stored):
    test = stored("sw", [text.swapcase() for text in ENGLISH])
    english = stored("en", ENGLISH)
    translated = [text.swapcase() for text in POOL]

    def retrieval(pool):
        sets = StudySets(test, english, stored("pool-sw", pool), stored("pool-en", POOL))
        return measures_of(analysed(bert, {"sw": sets}), layer=0)["retrieval_procrustes"]

    assert retrieval(translated) > retrieval(translated[::-1])


def test_what_cannot_be_measured_is_left_out(bert, stored, caplog):
    table = analysed(bert, {"sw": StudySets(stored("sw", ENGLISH[:3]), stored("en", ENGLISH))})
    assert table["measure"].to_list() == ["unknown_rate", "subwords_per_word"]
    assert table.select(pl.col("layer", "source").count()).row(0) == (0, 0)
    assert "shares too few ids" in caplog.text
