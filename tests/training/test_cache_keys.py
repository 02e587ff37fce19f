"""The scopes and keys that version 0.1.0 wrote, so that its caches are still hit."""

from dataclasses import replace

import numpy as np
import pytest
from tiny_training import TASK, TEXTS, config, dataset, fit, per_query_examples, prompter

from parc.models.engine import Engine
from parc.models.hub import Model
from parc.storage.arrays import as_array
from parc.storage.parts import read_keys
from parc.tasks.classification import Classification
from parc.training import keys
from parc.training.checkpoints import predict_probabilities
from parc.training.config import TrainingConfig
from parc.training.keys import checkpoint_key
from parc.training.per_query import score_after_finetuning

STORED = [
    "checkpoints/efcdc43a70abc1ae/517917bbcfb29413",
    "checkpoints/efcdc43a70abc1ae/51e25823f3f5de93",
    "checkpoints/efcdc43a70abc1ae/6330a9a9551d4b61",
    "checkpoints/efcdc43a70abc1ae/a283654bbd31f9d9",
    "classes/1967bab85c2156d0/1e1ab0e8046010f39367a966c71a4836",
    "embeddings/8f9500447ccceb3c/26c013c566aaefb9927f5457797547d1",
    "episodes/fce08b6a2b1f3c42/837fbbf2e703e61fdf364d222e680d2e",
    "layers/00e725a84ef514a6/26c013c566aaefb9927f5457797547d1",
    "layers/565d330c849b5e67/26c013c566aaefb9927f5457797547d1",
    "scores/3e3d06e37d6cd23c/854365cc6174b954d5167dcdb936e285",
    "scores/a45022dde82e2a74/12361b95011d3b08305a359683600ea9",
    "states/6b6b98bfe02aff63/130df152e3b24ac7182f8414895ad3d2",
    "states/6b6b98bfe02aff63/b06780f7df2c45090761ae1670bc3fcf",
    "states/6b6b98bfe02aff63/d3ca8a7ebefaf94c1d577624c8692586",
    "states/c50e33ecd2450ee6/b06780f7df2c45090761ae1670bc3fcf",
    "tokens/8f9500447ccceb3c/26c013c566aaefb9927f5457797547d1",
]


def stored(cache):
    """Each file's folders, and its name or its least key."""
    found = []
    for path in cache.glob("*/*/*"):
        key = min(read_keys(path)).hex() if path.suffix == ".parquet" else path.name.partition(".")[0]
        found.append((path.parent.relative_to(cache) / key).as_posix())
    return sorted(found)


def test_every_kind_is_stored_where_the_first_release_stored_it(tmp_path, bert, monkeypatch):
    # A real identity would change with the version of transformers that saved the model.
    monkeypatch.setattr("parc.models.runtime.resolve", lambda name: Model(name, "pinned", local=True))
    engine = Engine(tmp_path, "fp32", device="cpu")
    engine.embed_with_layer(bert, TEXTS, 1)
    engine.layer_means(bert, TEXTS)
    engine.coverage(bert, TEXTS)
    prompting = prompter(engine, bert)
    prompting.direct([("no", None)])
    prompting.score([("no", None)], [(0, [(0, 1)])], [("the", None)])
    examples = per_query_examples(engine, bert)
    score_after_finetuning(engine, bert, TASK, examples, prompting.builder.label_ids, prompting.namespace)
    fit(engine, bert, head="mask")
    fit(engine, bert, head="lstm", freeze=0, rate=1e-3)
    fit(engine, bert, pair=True, dropout=0, rate=8e-5, examples=9, seed=3)
    checkpoint = fit(engine, bert) | {"digest": as_array("pinned")}  # the weights' last bits depend on the processor
    predict_probabilities(engine, bert, TASK, checkpoint, "first", dataset(engine, bert).inputs)
    assert stored(tmp_path) == STORED


class WithDecay(TrainingConfig):
    decay: float = 0.01


def test_only_the_training_configs_own_fields_count_and_a_new_one_does(bert, monkeypatch):
    data = dataset(Engine(None), bert)
    usual, other = (replace(data, config=WithDecay(**dict(config()), decay=decay)) for decay in (0.01, 0.1))
    before = checkpoint_key(TASK, data)
    assert checkpoint_key(TASK, other) == before
    monkeypatch.setattr(keys, "TrainingConfig", WithDecay)
    assert checkpoint_key(TASK, usual) == before != checkpoint_key(TASK, other)


@pytest.mark.parametrize("targets", [np.eye(2)[[0, 1] * 5], np.linspace(0, 0.9, 10)])
def test_other_kinds_of_task_and_of_target_have_other_keys(bert, targets):
    class Ranking(Classification):
        pass

    data = replace(dataset(Engine(None), bert), targets=targets)
    halved = replace(data, targets=targets / 2)
    assert checkpoint_key(Ranking(TASK.classes), data) != checkpoint_key(TASK, data) != checkpoint_key(TASK, halved)
