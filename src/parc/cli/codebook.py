"""What --labels says: each label, and its description."""

import logging
from pathlib import Path

from parc.cli.files import readable
from parc.datasets.codebook_file import read_codebook
from parc.errors import ParcError
from parc.formats.file import TableFile
from parc.formats.reading import COMPRESSED, FORMATS, OTHER_FORMATS
from parc.text import label_key, tidy

log = logging.getLogger(__name__)


def read_descriptions(given: list[str], sheet: str | None) -> dict[str, str]:
    """From lists with commas, or from files. A label with no description has its own name."""
    descriptions: dict[str, str] = {}
    files = [one for one in given if _names_a_file(one)]
    for one in given:
        if one in files:
            with readable(TableFile(Path(one), sheet=sheet, options={"sheet": "--labels-sheet"})) as copy:
                descriptions |= read_codebook(copy)
        else:
            descriptions |= {label: label for label in map(tidy, one.split(",")) if label}
    if sheet and not files:
        log.warning("--labels names no file, so --labels-sheet is not used.")
    if len(set(map(label_key, descriptions))) < len(descriptions):
        raise ParcError(f"--labels must list different labels, and has one twice: {', '.join(descriptions)[:200]}.")
    return descriptions


def _names_a_file(given: str) -> bool:
    path = Path(given)
    if path.is_file() or path.is_fifo():
        return True
    return "," not in given and path.suffix.lower() in (*FORMATS, *COMPRESSED, *OTHER_FORMATS)
