"""Read the dictionaries that several stages take."""

from collections.abc import Iterable

from parc.datasets.rows import read_table
from parc.methods.data import Dictionary, dictionary_in, merged
from parc.workflow.settings.base import UserFile
lazy from parc.datasets.dictionary_file import read_dictionary


def dictionary_from(files: Iterable[UserFile | None], tables: Iterable[str | None]) -> Dictionary:
    """A user's files and public tables as one. The user's translations come first."""
    own = [read_dictionary(file.path, file.encoding, file.sheet) for file in files if file]
    public = [dictionary_in(read_table(path)) for path in tables if path]
    return merged([*own, *public])
