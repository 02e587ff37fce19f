import csv

import pytest

from parc.datasets import languages
from parc.datasets.catalog import catalog
from parc.errors import ParcError


@pytest.mark.parametrize(
    "code, names",
    [
        ("sw", ["sw-KE", "SWH-latn", "sw_Latn_TZ", "Kiswahili", " swahili "]),
        ("pt", ["pt_BR", "PT-pt"]),
        ("es", ["es-419"]),
        ("lg", ["Luganda", "Ganda", "lug"]),
        ("om", ["Oromo", "orm", "gaz_Latn"]),
        ("gn", ["Guarani", "Guaraní", "gug_Latn", "grn"]),
        ("nqo", ["N'Ko", "nko", "bm-Nkoo"]),
        ("ary", ["ar-MA", "moroccan_arabic"]),
        ("zh-Hant", ["zh_TW", "zh-HK", "zh-Hant-TW"]),
        ("ks-Deva", ["kas_Deva", "ks_deva"]),
    ],
)
def test_a_language_is_found_however_it_is_written(code, names):
    assert [languages.require(name).code for name in names] == [code] * len(names)


def test_every_language_with_public_data_is_in_the_table():
    names = [name for dataset in ("gatitos", "seed") for _, name in catalog(dataset)]
    assert len(names) == 173 + 40
    assert [name for name in names if not languages.find(name)] == []


def test_no_name_is_hidden_by_another_languages():
    with languages.TABLE.open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            names = [row["code"], row["flores"], row["name"], *row["aliases"].split(",")]
            assert {languages.require(name).code for name in names if name} == {row["code"]}


def test_two_regions_keep_their_own_codes():
    assert [languages.canonical_code(name) for name in ("pt-BR", "pt-PT", "por")] == ["pt-BR", "pt-PT", "pt"]


@pytest.mark.parametrize("name, meant", [("Swahilli", "Swahili"), ("bambarra", "Bambara"), ("sr-Latn", "Serbian")])
def test_an_unknown_language_gets_a_suggestion(name, meant):
    with pytest.raises(ParcError, match=f"Unknown language '{name}'. Did you mean {meant}"):
        languages.require(name)


@pytest.mark.parametrize("name", ["", "xx", "0123456789"])
def test_nothing_is_suggested_for_a_name_like_no_other(name):
    with pytest.raises(ParcError, match=f"Unknown language '{name}'. Give its"):
        languages.require(name)
