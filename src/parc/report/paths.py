"""Short names for paths. A report is sent to others, who should not learn the sender's folders from it."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path

SEPARATORS = re.compile(r"[\\/]+")
ROOT = r"(?:~[\w.-]*[\\/]|[A-Za-z]:[\\/]|\\\\|/)"  # of a POSIX or a Windows path, whichever system this is
PATH_START = r"(?<![\w/\\.~<-])(?<!:(?=//))"  # not within a word, a relative path or a URL
UNQUOTED_PATH = rf"{ROOT}[^\s'\"]*[^\s'\".,:;)]"
QUOTED_PATH = rf"(?<=['\"]){ROOT}[^'\"\n]+(?=['\"])"


def is_absolute(path: str) -> bool:
    return re.match(ROOT, path) is not None


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """Each path's last part, after as many of its folders as tell it from the others."""
    parts = {path: _parts(path) for path in paths}
    names: dict[str, str] = {}
    for path, steps in parts.items():
        rivals = [rival for rival in parts.values() if rival != steps]
        length = 1
        while length < len(steps) and any(rival[-length:] == steps[-length:] for rival in rivals):
            length += 1
        ending = "/".join(steps[-length:])
        name = ending
        copies = 1
        while name in names.values():
            copies += 1
            name = f"{ending} ({copies})"
        names[path] = name
    return names


def without_paths(message: str, names: Mapping[str, str], labels: Iterable[str] = ()) -> str:
    """A message with a short name for each absolute path: the one in `names`, or else its last part.

    A label stays as it is, even if it looks like a path.
    """
    known = {label: label for label in labels if is_absolute(label)}
    for path, name in names.items():
        if is_absolute(path):
            known[path] = name
            known[str(Path(path).expanduser())] = name
    # A path with a space in it can be found only by knowing it, or the folder that it is in.
    known_paths = [rf"{re.escape(path)}(?!\w)" for path in sorted(known, key=len, reverse=True)]
    in_user_folders = [re.escape(folder) + UNQUOTED_PATH for folder in _user_folders()]
    any_path = "|".join([*known_paths, QUOTED_PATH, *in_user_folders, UNQUOTED_PATH])

    def shortened(match: re.Match[str]) -> str:
        return known.get(match[0]) or _parts(match[0])[-1]

    return re.sub(f"{PATH_START}(?:{any_path})", shortened, message)


def _user_folders() -> list[str]:
    folders = {str(Path.cwd()), str(Path.home())} - {os.sep}
    return sorted(folders, key=len, reverse=True)


def _parts(path: str) -> list[str]:
    """From below the working folder, the home folder or the root."""
    for folder in _user_folders():
        if path == folder or path.startswith(folder + os.sep):
            path = path.removeprefix(folder)
            break
    relative = re.sub(f"^{ROOT}", "", path)
    return [part for part in SEPARATORS.split(relative) if part not in ("", ".")] or ["."]
