"""`feature-based-mapped`: the feature-based model, with each layer of the target language rotated onto the source's."""

import hashlib
from typing import Any

from parc.alignment.layer_maps import layer_rotations
from parc.alignment.word_links import Aligner, linked_pairs
from parc.errors import ParcError
from parc.methods.adaptation.params import BitextParams
from parc.methods.base import Method, State
from parc.methods.bitext import only_bitext, sound_pairs
from parc.methods.data import TrainingData
from parc.methods.finetune.presets import FeatureBased, FeatureBasedParams
from parc.models.engine import Engine
from parc.storage.arrays import Arrays, as_array
from parc.tasks.base import Task
from parc.training.config import ROTATIONS


class MappedParams(BitextParams, FeatureBasedParams):
    pass


class Mapping(Method[Any]):
    runs_after = "feature-based"
    adapts_in_place = True

    def check(self, task: Task, params: MappedParams, engine: Engine) -> None:
        if task.pair:
            raise ParcError(f"The method {self.name} is not for pairs of texts. Use feature-based.")

    def adapt(self, task: Task, state: State, data: TrainingData, params: MappedParams, engine: Engine) -> Arrays:
        bitext = sound_pairs(only_bitext(self.name, data))
        pairs = linked_pairs(bitext, Aligner.of(engine, params.model), engine)
        rotations = layer_rotations(engine, params.model, pairs)
        digest = hashlib.sha256(state.arrays["digest"].tobytes() + rotations.tobytes())
        return {ROTATIONS: rotations, "digest": as_array(digest.hexdigest()[:16])}


class Mapped(Mapping, FeatureBased):
    Params = MappedParams
