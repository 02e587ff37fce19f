"""An output appears whole or not at all, replaces nothing that it should not, and exposes nothing."""

import errno
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path

from parc.errors import ParcError
from parc.review.answers import has_answers
from parc.storage.files import atomic
from parc.storage.permissions import is_read_only, mode_of_copy
lazy from parc.estimators.saving import FILES, is_saved_classifier

STDOUT = "-"


def check_destination(name: str, files_read: Mapping[str, Sequence[str]]) -> None:
    """`files_read` are by what they are for, such as "input". A name among them that is no file's is ignored."""
    if name == STDOUT:
        if sys.__stdout__ is None:
            raise ParcError("Standard output is closed. Name a file with -o.")
        return
    path = Path(name)
    refuse_link_loop(path)
    if path.is_dir():
        raise ParcError(f"The output {path} is a folder. Give -o a file's name.")
    if not path.is_file():
        return
    for role, names in files_read.items():
        for read in names:
            if Path(read).is_file() and path.samefile(read):
                raise ParcError(f"The output would overwrite the {role}, {read}. Choose another name for -o.")
    if is_read_only(path):
        raise ParcError(f"The output {path} is read-only. Choose another name for -o, or make it writable.")
    if has_answers(path):  # it may be the only copy, and a filled workbook has the name that it went out with
        raise ParcError(f"{path} holds a speaker's answers, which would be lost. Choose another name for -o.")


def check_spares_saved(name: str, save: Path | None) -> None:
    """The output may replace no saved classifier, nor the one that is about to be saved."""
    if save is not None:
        refuse_link_loop(save)
    if name == STDOUT:
        return
    path = Path(name)
    target = path.resolve()
    is_saved_to = save is not None and save.resolve() == target.parent
    if target.name in FILES and (is_saved_to or is_saved_classifier(target.parent)):
        raise ParcError(f"The output would overwrite the classifier in {path.parent}. Choose another name.")
    if save is not None and save.resolve().is_relative_to(target):
        raise ParcError(f"The output {path} is a folder. Give -o a file's name.")


@contextmanager
def destination(name: str, quoted: Iterable[str | Path]) -> Iterator[Path]:
    """Yield the path to write to. A folder that cannot be written fails now, before the work.

    A new file is no more readable than any of the files and folders whose text is `quoted` in it.
    """
    path = Path(name)
    if is_plain_file(name):
        named = [Path(one) for one in quoted if one]
        originals = [one for one in named if one.is_file() or one.is_dir()]
        with atomic(path.resolve(), mode=mode_of_copy(originals)) as temporary:
            yield temporary
        return
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, "output")
        with nullcontext(sys.stdout.buffer) if name == STDOUT else path.open("wb") as stream:
            with Path(folder, "output").open("rb") as held:
                shutil.copyfileobj(held, stream)
            stream.flush()


def is_plain_file(name: str) -> bool:
    """And not standard output, a pipe or a device."""
    return name != STDOUT and (Path(name).is_file() or not Path(name).exists())


def refuse_link_loop(path: Path) -> None:
    try:
        path.stat()
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise ParcError(f"{path} is behind symbolic links that form a loop. Choose another name.") from None
