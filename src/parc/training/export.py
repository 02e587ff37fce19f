"""A trained model as a standard folder, which transformers loads and PARC takes wherever a model is named."""

import json
import shutil
from pathlib import Path

from parc.errors import ParcError
from parc.models.hub import Model
from parc.models.hub.downloads import EXPORTS, SUFFIXES
from parc.models.hub.families import short_name, trainable_family
from parc.storage.files import atomic, write_text
from parc.storage.folders import atomic_folder
from parc.training.checkpoints import METADATA

WEIGHTS = "model.safetensors"
CONFIG = "config.json"


def export_model(model: Model, folder: Path) -> None:
    """The pretrained model's files, with the checkpoint's weights in place of its own.

    A first-token or LSTM head is left out. A model that is in `folder` already is replaced.
    """
    trainable_family(model)
    folder = folder.resolve()
    _require_replaceable(folder, model)
    with atomic_folder(folder) as temporary:
        for name in _other_files(model):
            with atomic(temporary / name) as copy:
                shutil.copyfile(model.folder / name, copy)
        _write_weights(model, temporary / WEIGHTS)
        config = model.settings()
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
    return [name for name in names if name not in (WEIGHTS, CONFIG) and not name.startswith((".", *EXPORTS))]


def _write_weights(model: Model, path: Path) -> None:
    import torch  # numpy has no bf16
    from safetensors import SafetensorError
    from safetensors.torch import load_file, save_file

    weights = {}
    for name, tensor in load_file(model.folder / WEIGHTS).items():
        weights[name] = tensor.float() if tensor.is_floating_point() else tensor
    stored_names = {short_name(name): name for name in weights}
    for name, array in model.changes.items():
        if name in stored_names:
            weights[stored_names[name]] = torch.tensor(array)
        elif name not in METADATA and not name.startswith("head."):
            raise ParcError(f"{model.location} has no weight {name}. Give a checkpoint that was trained from it.")
    with atomic(path) as temporary:
        try:
            save_file(weights, temporary, {"format": "pt"})
        except SafetensorError as error:  # a full disk, say
            raise OSError(None, str(error)) from None
