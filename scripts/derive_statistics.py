"""Rebuild resources/statistics/joint.safetensors from openly licensed text. No class and no test set is read."""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from safetensors.numpy import save

from parc.datasets.catalog import catalog
from parc.datasets.public import read_public
from parc.methods.linear.derive import derive
from parc.methods.linear.space import both_encoders
from parc.models.engine import Engine
from parc.storage.places import STATISTICS, user_cache

ENGLISH = "eng_Latn"
KNOWN = "afr_Latn jav_Latn khk_Cyrl mya_Mymr swh_Latn tam_Taml tel_Telu tgl_Latn urd_Arab uzn_Latn"
# The encoders hardly know these. None is among those on which dictionaries and bitexts are reported apart.
UNSEEN = """
    ayr_Latn bem_Latn cjk_Latn ckb_Arab dzo_Tibt fon_Latn kab_Latn kac_Latn kam_Latn kbp_Latn kik_Latn kmb_Latn
    kon_Latn lua_Latn luo_Latn mos_Latn pag_Latn quy_Latn sat_Olck ssw_Latn tpi_Latn tzm_Tfng umb_Latn wol_Latn
"""
UNSEEN_SHARE = 0.04


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror", type=Path, help="local copies of the public data sets")
    parser.add_argument("--cache", type=Path, default=user_cache())
    options = parser.parse_args()
    engine = Engine(options.cache)

    def rows(dataset: str, split: str, language: str) -> pl.DataFrame:
        return read_public(catalog(dataset)[split, language], options.mirror).sort("id")

    def vectors(table: pl.DataFrame, column: str = "text") -> np.ndarray:
        return both_encoders(engine, table[column].drop_nulls().to_list())

    def shifts(dataset: str, split: str, languages: str) -> np.ndarray:
        english = vectors(rows(dataset, split, ENGLISH))
        return np.concatenate([vectors(rows(dataset, split, language)) - english for language in languages.split()])

    web = rows("ewt", "pool", "en")
    corpora = [
        (vectors(rows("sib200", "pool", ENGLISH)), 0.4),
        (vectors(rows("seed", "bitext", "bam_Latn"), "text_b"), 0.1),  # every language's has the same English side
        (vectors(web.filter(pl.col("label").is_in(["weblog", "newsgroup"]))), 0.2),
        (vectors(web.filter(pl.col("label").is_in(["reviews"]))), 0.2),
        (vectors(web.filter(pl.col("label").is_in(["email", "answers"]))), 0.1),
    ]
    translations = [
        (shifts("sib200", "pool", KNOWN), 1 - UNSEEN_SHARE),
        (shifts("sib200-dev", "test", UNSEEN), UNSEEN_SHARE),  # this is the dev split
    ]
    STATISTICS.write_bytes(save(derive(corpora, translations)))


if __name__ == "__main__":
    main()
