import subprocess
import sys

import pytest

from parc.datasets.target_data import public_bitext, public_dictionary


@pytest.mark.parametrize(
    "language, codes",
    [
        ("Bambara", ["bm", "bm-Nkoo"]),
        ("nqo_Nkoo", ["bm", "bm-Nkoo"]),
        ("kas_Deva", ["ks", "ks-Deva"]),
        ("twi_Latn", ["ak"]),
        ("gaz_Latn", ["om"]),
        ("dik_Latn", ["din"]),
        ("kab_Latn", ["ber", "ber-Latn"]),
        ("prs_Arab", ["fa-AF"]),
        ("lua_Latn", ["lu"]),
        ("tsn_Latn", ["tn"]),
    ],
)
def test_a_dictionary_is_all_of_the_languages_files(language, codes):
    assert set(public_dictionary(language).files) == {f"gatitos/en_{code}.tsv" for code in codes}


@pytest.mark.parametrize("language", ["Tsonga", "cpf", "Luba-Katanga", "sw", "no such language"])
def test_a_missing_or_mislabelled_dictionary_is_not_offered(language):
    assert public_dictionary(language) is None


@pytest.mark.parametrize(
    "language, file", [("ace", "ace_Latn"), ("ace_Arab", "ace_Arab"), ("grn", "gug_Latn"), ("tzm_Tfng", "zgh_Tfng")]
)
def test_a_bitext_is_in_the_languages_own_script(language, file):
    assert list(public_bitext(language).files) == [f"seed/{file}", "seed/eng_Latn"]


@pytest.mark.parametrize("language", ["mni-Mtei", "en", "sw", "no such language"])
def test_other_languages_and_scripts_have_no_bitext(language):
    assert public_bitext(language) is None


def test_looking_for_public_data_imports_no_polars():
    check = "import sys, parc.datasets.target_data; assert 'polars' not in sys.modules"
    subprocess.run([sys.executable, "-c", check], check=True)
