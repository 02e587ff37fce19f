"""Where shipped files and the user's cache are."""

from pathlib import Path

from platformdirs import user_cache_path

from parc.storage.permissions import withdraw_from_others

PACKAGE = Path(__file__).resolve().parents[1]
# A wheel carries the workflow inside the package; a checkout has it at the top.
SHIPPED = PACKAGE / "shipped" if (PACKAGE / "shipped").is_dir() else PACKAGE.parents[1]
RESOURCES = SHIPPED / "resources"
STATISTICS = RESOURCES / "statistics" / "joint.safetensors"
SUBJECTS = RESOURCES / "statistics" / "subjects.txt"
READABILITY = RESOURCES / "statistics" / "readability.safetensors"
ENGLISH_WORDS = RESOURCES / "statistics" / "english.txt"  # the commonest first


def user_cache() -> Path:
    folder = user_cache_path("parc")
    withdraw_from_others(folder)
    return folder
