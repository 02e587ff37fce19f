"""The review as one HTML page, which needs nothing from outside and can send nothing there."""

from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from parc.datasets.label_sets import NO_LABEL, SEPARATOR
from parc.review.answers import FORMAT, VERSION_COLUMN
from parc.review.questions import Questions, is_right_to_left
from parc.storage.files import digest


def write_page(path: Path, questions: Questions, name: str) -> None:
    """The page's title, and its file of answers, take their names from `name`."""
    codebook = questions.codebook
    review = {
        "labels": [_label(label, codebook.description(label)) for label in codebook.classes],
        "multiLabel": codebook.multi_label,
        "noLabel": NO_LABEL,
        "separator": SEPARATOR,
        "textColumns": questions.text_columns,
        "constants": {"drawn_from": questions.drawn_from, VERSION_COLUMN: FORMAT},
        "rows": [_row(row, questions.text_columns) for row in questions.rows.iter_rows(named=True)],
    }
    # Browsers give all local files one store, so each review has a name of its own there.
    review["store"] = f"parc-review-{FORMAT}-{digest(review)}"
    jinja = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("assets")), autoescape=True, undefined=StrictUndefined
    )
    jinja.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    page = jinja.get_template("review.html").render(review=review | {"name": name})
    path.write_text(page, encoding="utf-8", errors="replace")  # a file's name need not be UTF-8


def _label(label: str, description: str | None) -> dict[str, Any]:
    return {"name": _directed(label), "description": _directed(description or "")}


def _row(row: dict[str, Any], text_columns: list[str]) -> dict[str, Any]:
    return {
        "texts": [_directed(row[name] or "") for name in text_columns],
        "sample": row["sample"],
        "keys": row["keys"],
    }


def _directed(text: str) -> dict[str, str]:
    return {"text": text, "dir": "rtl" if is_right_to_left(text) else "ltr"}
