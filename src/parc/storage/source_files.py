"""The source files that a module can import, found without running it."""

import ast
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

# Parsing only these takes a tenth of the time of parsing whole files.
IMPORT = re.compile(
    r"""(?: ^ | [;:] ) [ \t]* (?: lazy [ \t]+ )?
    (
        (?: from [ \t]+ [\w.]+ [ \t]+ )? import\b [ \t]*
        (?: \( (?: \#.* | [^)\#] )* \) | (?: \\\n | [^;\n] )* )  # in brackets, or to the statement's end
    )""",
    re.MULTILINE | re.VERBOSE,
)


def source_files(start: Path, root: Path, package: str | None = None) -> list[Path]:
    """`start` and what it imports from under `root`, directly or not. `package` leaves out all others there."""
    found = set()
    waiting = [start]
    while waiting:
        path = waiting.pop()
        if path not in found:
            found.add(path)
            waiting += _imported_files(path, root, package)
    return sorted(found)


@cache
def _imported_files(path: Path, root: Path, package: str | None) -> list[Path]:
    modules: set[tuple[str, ...]] = set()
    for parts in _imported_names(path, root):
        if package is None or parts[0] == package:
            modules.update(tuple(parts[:end]) for end in range(1, len(parts) + 1))
    return [file for module in modules if (file := _file_of(root, module))]


def _imported_names(path: Path, root: Path) -> Iterator[list[str]]:
    """Dotted names, in parts. The last part may be a module or something in one."""
    for statement in IMPORT.findall(path.read_text("utf-8", errors="replace")):
        try:
            (node,) = ast.parse(statement).body
        except SyntaxError:  # a line of prose in a docstring
            continue
        assert isinstance(node, ast.Import | ast.ImportFrom)
        parent: list[str] = []
        if isinstance(node, ast.ImportFrom):
            if node.level:
                parent += path.relative_to(root).parts[: -node.level]
            if node.module:
                parent += node.module.split(".")
        for alias in node.names:
            yield [*parent, *alias.name.split(".")]


@cache
def _file_of(root: Path, module: tuple[str, ...]) -> Path | None:
    stem = root.joinpath(*module)
    return next((file for file in (stem / "__init__.py", stem.with_name(f"{stem.name}.py")) if file.is_file()), None)
