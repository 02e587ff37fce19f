"""Every method by its name, and a user's own by `module:Class`."""

import importlib
import importlib.util
import sys
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

from parc.datasets.words.sentences import WORD_KINDS
from parc.errors import ParcError
from parc.methods.base import Method
from parc.methods.counting import Majority, Vote
from parc.methods.finetune.mapping import Mapped
from parc.methods.finetune.presets import FeatureBased, Finetune, Projected, SelfTrained, Switched
from parc.methods.linear.auto import Auto
from parc.methods.linear.auto_unlabeled import AutoUnlabeled
from parc.methods.linear.probe import Probe
from parc.methods.nli import Nli
from parc.methods.prompting.baselines import Direct, NeighbourFinetune, RandomContexts
from parc.methods.prompting.parc import ConcLabeled, ConcUnlabeled, ParcLabeled, ParcUnlabeled
from parc.methods.prompting.tuning import PATTERN_TUNING
from parc.methods.words.auto import WordAuto
from parc.methods.words.interpolation import WordInterpolated
from parc.methods.words.presets import WordFeatureBased, WordFinetune, WordMapped, WordProjected, WordSelfTrained
from parc.methods.words.vote import WordVote
from parc.params import Params
from parc.storage.source_files import source_files

METHODS: dict[str, type[Method[Any]]] = {
    "majority": Majority,
    "vote": Vote,
    "direct": Direct,
    "random": RandomContexts,
    "neighbour-finetune": NeighbourFinetune,
    "conc-unlabeled": ConcUnlabeled,
    "conc-labeled": ConcLabeled,
    "parc-unlabeled": ParcUnlabeled,
    "parc-labeled": ParcLabeled,
    "finetune": Finetune,
    "finetune-projected": Projected,
    "finetune-self-trained": SelfTrained,
    "finetune-switched": Switched,
    "feature-based": FeatureBased,
    "feature-based-mapped": Mapped,
    "probe": Probe,
    "nli": Nli,
    "auto-unlabeled": AutoUnlabeled,
    "auto": Auto,
}
WORD_METHODS: dict[str, type[Method[Any]]] = {  # what those names mean for a task on words
    "vote": WordVote,
    "finetune": WordFinetune,
    "finetune-projected": WordProjected,
    "finetune-self-trained": WordSelfTrained,
    "finetune-interpolated": WordInterpolated,
    "feature-based": WordFeatureBased,
    "feature-based-mapped": WordMapped,
    "auto": WordAuto,
}
STEPS = {PATTERN_TUNING.name: PATTERN_TUNING}  # that methods start from, and users do not name


def method_named(name: str, kind: str = "classification") -> Method[Any]:
    if kind in WORD_KINDS and name in WORD_METHODS:
        return WORD_METHODS[name](name)
    if name in METHODS:
        return METHODS[name](name)
    if name in WORD_METHODS:  # it will refuse this kind of task
        return WORD_METHODS[name](name)
    module, colon, attribute = name.partition(":")
    if not colon:
        raise ParcError(f"Unknown method {name!r}. Use one of: {', '.join(METHODS)}; or module:Class for your own.")
    found = getattr(_imported(module, name), attribute, None)
    if not (isinstance(found, type) and issubclass(found, Method)):
        raise ParcError(f"The method {name}: {module} has no subclass of parc.methods.Method named {attribute!r}.")
    return _users_method(found, name)


def method_of(cls: Any) -> Method[Any]:
    """From its class, under the name that `method_named` takes."""
    if not (isinstance(cls, type) and issubclass(cls, Method)):
        raise ParcError(f"A method is a name, module:Class, or a subclass of parc.methods.Method; not {cls!r}.")
    for name, ours in [*METHODS.items(), *WORD_METHODS.items()]:
        if cls is ours:
            return cls(name)
    return _users_method(cls, f"{cls.__module__}:{cls.__qualname__}")


def find_methods_in(*folders: Path | str) -> None:
    """Let `module:Class` name a file in these folders. They come last, so that no file there hides a library."""
    for folder in map(str, folders):
        if folder not in sys.path:
            sys.path.append(folder)


def source_of(name: str) -> Path | None:
    """The file that defines a user's method, found without running it. None for one of ours."""
    module, colon, _ = name.partition(":")
    if not colon:
        return None
    if file := getattr(sys.modules.get(module), "__file__", None):
        return Path(file)
    spec = _find_spec(module)
    if spec is None or spec.origin is None:
        raise ParcError(f"The method {name}: there is no {module}.py beside the config, or in the working folder.")
    return Path(spec.origin)


def method_files(name: str) -> list[str]:
    """The source of a user's own method, with the modules beside it that it imports. Empty for one of ours."""
    source = source_of(name)
    if source is None:
        return []
    module = name.partition(":")[0]
    depth = module.count(".")
    if source.name == "__init__.py":
        depth += 1
    root = source.parents[depth]
    is_installed = root.name in ("site-packages", "dist-packages")
    return [str(path) for path in source_files(source, root, module.split(".")[0] if is_installed else None)]


def declared_settings(for_words: bool = False) -> dict[str, type[Params]]:
    """Each setting of our methods, with the first `Params` that has it."""
    declared: dict[str, type[Params]] = {}
    for method in (WORD_METHODS if for_words else METHODS).values():
        for name in method.Params.options():
            declared.setdefault(name, method.Params)
    return declared


def declared_axes() -> dict[str, type[Params]]:
    """The same for the axes of our methods."""
    declared: dict[str, type[Params]] = {}
    for method in [*METHODS.values(), *WORD_METHODS.values()]:
        for name in method.Params.axes():
            declared.setdefault(name, method.Params)
    return declared


def _users_method(cls: type[Method[Any]], name: str) -> Method[Any]:
    if cls.predict is Method.predict:
        raise ParcError(f"The method {name} has no `predict`. Add one.")
    if not (isinstance(cls.Params, type) and issubclass(cls.Params, Params)):
        raise ParcError(f"The method {name} has `Params` that are no subclass of parc.methods.Params.")
    return cls(name)


def _find_spec(module: str) -> ModuleSpec | None:
    """As `importlib.util.find_spec`, which would run the packages that the module is in."""
    importlib.invalidate_caches()
    top, *parts = module.split(".")
    try:
        spec = importlib.util.find_spec(top)
    except ImportError, ValueError:
        return None
    for part in parts:
        if spec is None or spec.submodule_search_locations is None:
            return None
        package = list(spec.submodule_search_locations)
        spec = PathFinder.find_spec(part, package)
        if spec is not None and spec.origin is None:  # a folder with no __init__.py
            spec.submodule_search_locations = [str(Path(folder, part)) for folder in package]
    return spec


def _imported(module: str, name: str) -> Any:
    if module in sys.modules:
        return sys.modules[module]
    source = source_of(name)
    # Python trusts bytecode of the same size and second as its source, and would miss a quick edit.
    writes_no_bytecode = sys.dont_write_bytecode
    sys.dont_write_bytecode = True
    try:
        return importlib.import_module(module)
    except Exception as error:
        raise ParcError(f"The method {name}: importing {source} failed ({type(error).__name__}: {error}).") from error
    finally:
        sys.dont_write_bytecode = writes_no_bytecode
