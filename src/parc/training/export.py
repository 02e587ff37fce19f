"""A trained model as a standard folder, which transformers loads and PARC takes wherever a model is named."""

import json
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

lazy import torch
lazy from safetensors import SafetensorError
lazy from safetensors.torch import load_file, save_file
lazy from torch import Tensor

from parc.errors import ParcError
from parc.models.engine import SECOND_LANGUAGE
from parc.models.hub import Model
from parc.models.hub.downloads import EXPORTS, SUFFIXES
from parc.models.hub.families import ARCHITECTURE_PREFIX, short_name, tied_weights, trainable_family
from parc.storage.files import atomic, write_text
from parc.storage.folders import atomic_folder
from parc.tasks.base import Task
from parc.tasks.multi_label import MultiLabel
from parc.training.checkpoints import METADATA

WEIGHTS = "model.safetensors"
CONFIG = "config.json"


@dataclass(frozen=True)
class SequenceClassifier:
    """One of transformers' classes. Each has a dense layer and an activation before its last layer, and ours has not.

    So that layer only scales and shifts the first token's state, to where the activation changes nothing.
    """

    name: str
    prefix: str  # of the encoder's weights
    dense: str
    output: str
    scale: float = 1
    shift: float = 0


NEAR_ZERO = 2**-12  # where tanh is the identity
FAR_ABOVE_ZERO = 128  # where ReLU is
ROBERTA_LAYERS = "roberta", "classifier.dense", "classifier.out_proj"
CLASSIFIERS = {
    "bert": SequenceClassifier("Bert", "bert", "bert.pooler.dense", "classifier", scale=NEAR_ZERO),
    "roberta": SequenceClassifier("Roberta", *ROBERTA_LAYERS, scale=NEAR_ZERO),
    "xlm-roberta": SequenceClassifier("XLMRoberta", *ROBERTA_LAYERS, scale=NEAR_ZERO),
    "camembert": SequenceClassifier("Camembert", *ROBERTA_LAYERS, scale=NEAR_ZERO),
    "distilbert": SequenceClassifier("DistilBert", "distilbert", "pre_classifier", "classifier", shift=FAR_ABOVE_ZERO),
}


def export_model(model: Model, folder: Path, task: Task | None = None) -> None:
    """The pretrained model's files, with the checkpoint's weights in place of its own.

    A multi-label task's first-token head becomes a sequence classifier's. Any other first-token or LSTM head is left
    out. A model that is in `folder` already is replaced.
    """
    trainable_family(model)
    folder = folder.resolve()
    _require_replaceable(folder, model)
    with atomic_folder(folder) as temporary:
        for name in _other_files(model):
            with atomic(temporary / name) as copy:
                shutil.copyfile(model.folder / name, copy)
        weights = _trained_weights(model)
        config = model.settings()
        if isinstance(task, MultiLabel) and "head.mix" not in model.changes:  # which only the LSTM has
            classifier = CLASSIFIERS[config["model_type"]]
            weights = _with_classifier(weights, model, classifier)
            config = _as_multi_label(config, classifier, task.classes)
        _write_weights(weights, temporary / WEIGHTS)
        for key in {"dtype", "torch_dtype"} & config.keys():  # or transformers would round the trained weights
            config[key] = "float32"
        write_text(temporary / CONFIG, json.dumps(config, indent=2) + "\n")


def _require_replaceable(folder: Path, model: Model) -> None:
    base = model.folder.resolve()
    if folder.is_relative_to(base) or base.is_relative_to(folder):
        raise ParcError(f"Writing to {folder} would change the pretrained model in {base}. Choose another folder.")
    if not folder.exists() or (folder / CONFIG).is_file() and (folder / WEIGHTS).is_file():
        return
    if not folder.is_dir() or any(folder.iterdir()):
        raise ParcError(f"{folder} exists, and is not a saved model. Choose another folder, or delete it.")


def _other_files(model: Model) -> list[str]:
    """The tokenizer's, and those of sentence-transformers' modules."""
    paths = [path for path in model.folder.rglob("*") if path.suffix in SUFFIXES and path.is_file()]
    names = [path.relative_to(model.folder).as_posix() for path in paths]
    left_out = ".", f"{SECOND_LANGUAGE}/", *EXPORTS
    return [name for name in names if name not in (WEIGHTS, CONFIG) and not name.startswith(left_out)]


def _trained_weights(model: Model) -> dict[str, Tensor]:
    weights = {}
    for name, tensor in load_file(model.folder / WEIGHTS).items():
        weights[name] = tensor.float() if tensor.is_floating_point() else tensor
    stored_names = {short_name(name): name for name in weights}
    for name, array in model.changes.items():
        if name in stored_names:
            weights[stored_names[name]] = torch.tensor(array)
        elif name not in METADATA and not name.startswith("head."):
            raise ParcError(f"{model.location} has no weight {name}. Give a checkpoint that was trained from it.")
    for copy, original in tied_weights(model).items():
        if copy in stored_names and original in model.changes:
            weights[stored_names[copy]] = torch.tensor(model.changes[original])
    return weights


def _with_classifier(weights: dict[str, Tensor], model: Model, classifier: SequenceClassifier) -> dict[str, Tensor]:
    if not any(map(ARCHITECTURE_PREFIX.match, weights)):  # a bare encoder's
        weights = {f"{classifier.prefix}.{name}": weight for name, weight in weights.items()}
    weight = torch.tensor(model.changes["head.output.weight"]).double() / classifier.scale
    bias = torch.tensor(model.changes["head.output.bias"]) - classifier.shift * weight.sum(1)
    return weights | {
        f"{classifier.dense}.weight": classifier.scale * torch.eye(model.width),
        f"{classifier.dense}.bias": classifier.shift * torch.ones(model.width),
        f"{classifier.output}.weight": weight.float(),
        f"{classifier.output}.bias": bias.float(),
    }


def _as_multi_label(config: dict[str, Any], classifier: SequenceClassifier, classes: Sequence[str]) -> dict[str, Any]:
    kept = {key: value for key, value in config.items() if key not in ("num_labels", "_num_labels")}
    return kept | {
        "architectures": [f"{classifier.name}ForSequenceClassification"],
        "problem_type": "multi_label_classification",
        "id2label": dict(enumerate(classes)),
        "label2id": {label: at for at, label in enumerate(classes)},
    }


def _write_weights(weights: dict[str, Tensor], path: Path) -> None:
    with atomic(path) as temporary:
        try:
            save_file(weights, temporary, {"format": "pt"})
        except SafetensorError as error:  # a full disk, say
            raise OSError(None, str(error)) from None
