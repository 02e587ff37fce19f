"""The files beside a report's page. Which there are depends on the results, so no rule lists them."""

from pathlib import Path

PAGE = "report.html"
TABLES = "tables"
FIGURES = "figures"
SUFFIXES = (".tsv", ".tex", ".svg")


def parts_beside(page: Path) -> list[Path]:
    """The tables and figures that are there now."""
    files = [file for folder in (TABLES, FIGURES) for file in page.with_name(folder).glob("*")]
    return sorted(file for file in files if file.suffix in SUFFIXES)
