"""Rebuild resources/statistics/joint.safetensors from public text. No label and no test set is read."""

import argparse
from pathlib import Path

import numpy as np
from safetensors.numpy import save

from parc.datasets.catalog import catalog
from parc.datasets.public import read_public
from parc.methods.linear.derive import derive
from parc.methods.linear.space import both_encoders
from parc.models.engine import Engine
from parc.storage.places import STATISTICS, user_cache

ENGLISH = "eng_Latn"
OTHERS = "afr_Latn jav_Latn khk_Cyrl mya_Mymr swh_Latn tam_Taml tel_Telu tgl_Latn urd_Arab uzn_Latn"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mirror", type=Path, help="local copies of the public data sets")
    parser.add_argument("--cache", type=Path, default=user_cache())
    options = parser.parse_args()
    engine = Engine(options.cache)

    def vectors(dataset: str, language: str) -> np.ndarray:
        rows = read_public(catalog(dataset)["pool", language], options.mirror)
        return both_encoders(engine, rows.sort("id")["text"].drop_nulls().to_list())

    english = vectors("sib200", ENGLISH)
    corpora = [(vectors("amazon", "en"), 0.4), (vectors("ag_news", "en"), 0.4), (english, 0.2)]
    STATISTICS.write_bytes(save(derive(corpora, english, [vectors("sib200", language) for language in OTHERS.split()])))


if __name__ == "__main__":
    main()
