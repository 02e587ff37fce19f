"""Rebuild readability.safetensors and english.txt in resources/statistics/. No label or test set is read."""

import argparse
import re
from collections import Counter
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from parc.datasets.catalog import catalog
from parc.datasets.public import read_public
from parc.datasets.target_data import public_bitext
from parc.methods.linear.derive import derive_readability
from parc.methods.linear.space import points, statistics_for
from parc.models.engine import Engine
from parc.storage.places import ENGLISH_WORDS, READABILITY, user_cache

# From those that the encoders know well to those whose script they lack.
LANGUAGES = """
    ace_Arab amh_Ethi arb_Latn ayr_Latn bam_Latn bod_Tibt ckb_Arab dik_Latn eng_Latn ewe_Latn fij_Latn fon_Latn fra_Latn
    fuv_Latn gaz_Latn grn_Latn hau_Latn hin_Deva ilo_Latn kab_Latn kmb_Latn knc_Arab lin_Latn lug_Latn luo_Latn lus_Latn
    mai_Deva mni_Beng nqo_Nkoo nus_Latn quy_Latn run_Latn rus_Cyrl sag_Latn sat_Olck scn_Latn shn_Mymr som_Latn swh_Latn
    tam_Taml taq_Latn tir_Ethi tso_Latn tum_Latn twi_Latn tzm_Tfng war_Latn wol_Latn yor_Latn zho_Hans
"""
LEAST_COUNT = 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror", type=Path, help="local copies of the public data sets")
    parser.add_argument("--cache", type=Path, default=user_cache())
    options = parser.parse_args()
    engine = Engine(options.cache)
    statistics = statistics_for(None)

    def features(language: str) -> np.ndarray:
        rows = read_public(catalog("sib200-dev")["test", language], options.mirror)
        return points(engine, rows.sort("id")["text"].to_list(), None, statistics).features

    translations = [features(language) for language in LANGUAGES.split()]
    READABILITY.write_bytes(save(derive_readability(features("eng_Latn"), translations)))

    seed = public_bitext("bam_Latn")  # every language's has the same English side
    assert seed
    english = " ".join(read_public(seed, options.mirror)["text_b"].drop_nulls())
    counts = Counter(re.findall(r"[a-z']+", english.lower()))
    ranked = sorted((word for word in counts if counts[word] >= LEAST_COUNT), key=lambda word: (-counts[word], word))
    ENGLISH_WORDS.write_text("\n".join(ranked) + "\n", "utf-8")


if __name__ == "__main__":
    main()
