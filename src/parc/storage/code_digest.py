"""A digest of source code that comments and blank lines do not move."""

import re
from collections.abc import Iterable
from pathlib import Path

from parc.storage.files import digest

# Neither `ast` nor `tokenize` reads a file alike on every version of Python.
STRING = re.compile(
    r"""(
        \"\"\" [^"\\]* (?: (?: \\. | "(?!"") ) [^"\\]* )* \"\"\"
      | '''    [^'\\]* (?: (?: \\. | '(?!'') ) [^'\\]* )* '''
      | " [^"\\\n]* (?: \\. [^"\\\n]* )* "
      | ' [^'\\\n]* (?: \\. [^'\\\n]* )* '
    )
    | \# [^\n]*  # a comment, whose quotes open no string
    """,
    re.VERBOSE | re.DOTALL,
)


def code_digest(files: Iterable[Path]) -> str:
    return digest([_significant_lines(file.read_text("utf-8")) for file in files])


def _significant_lines(source: str) -> list[str]:
    def on_one_line(match: re.Match[str]) -> str:
        """A string's own blank lines count."""
        return (match[1] or "").replace("\n", "\0")

    lines = (line.rstrip() for line in STRING.sub(on_one_line, source).split("\n"))
    return [line for line in lines if line]
