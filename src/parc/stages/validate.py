"""Check a translated set, hold the run if it fails the config's thresholds, and collect validation.tsv."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from parc.datasets import languages
from parc.datasets.rows import read_table, write_tsv
from parc.errors import ParcError
from parc.stages.engine import engine_of
from parc.stages.job import Work
from parc.storage.files import read_json, write_text
from parc.translation.alignment import find_source_rows
from parc.translation.checks import FLAGS, flags, reference_scores

COLUMNS = pl.Schema(
    {
        **dict.fromkeys(["task", "language", "split"], pl.String()),
        **dict.fromkeys(["bleu", "chrf", "similarity"], pl.Float64()),
        **dict.fromkeys(["segments", "rows", "missing", "flagged", *FLAGS], pl.Int64()),
        **dict.fromkeys(["bleu_signature", "chrf_signature"], pl.String()),
    }
)


def validate(work: Work) -> None:
    rows = read_table(work["rows"])
    found: dict[str, Any] = {name: work[name] for name in ("task", "language", "split")}
    found["rows"] = len(rows)
    originals = None
    if "english" in work.settings:
        english = read_table(work["english"])
        originals = _originals(rows, english, work["by_id"])
        found["missing"] = max(0, len(english) - len(rows)) if work["whole"] else 0
    language = languages.find(work["language"])
    raised = flags(rows, originals, language.script if language else None)
    found["ids"] = {flag: raised.filter(flag)["id"].to_list() for flag in FLAGS}
    found |= {flag: len(ids) for flag, ids in found["ids"].items()}
    found["flagged"] = len(raised.filter(pl.any_horizontal(FLAGS)))
    if "human" in work.settings:
        found |= _reference_scores(work)
    write_text(work.output, json.dumps(found, indent=1))


def _originals(rows: pl.DataFrame, english: pl.DataFrame, by_id: bool) -> pl.DataFrame:
    if by_id:
        return rows.select("id").join(english, on="id", how="left", maintain_order="left")
    return english[find_source_rows(rows, english)]


def _reference_scores(work: Work) -> dict[str, float | int | str]:
    machine = read_table(work["machine"])
    human = read_table(work["human"])
    with engine_of(work) as engine:
        scores = reference_scores(machine, human, partial(engine.embed, work["retriever"]))
    if not scores["segments"]:
        raise ParcError(f"The {work['language']} references of {work['task']} share no id with its test set.")
    return scores


def gate(work: Work) -> None:
    found = read_json(Path(work["check"]))
    for key, limit in work["limits"].items():
        side, _, name = key.partition("_")
        value = found["flagged"] / found["rows"] if name == "flagged" else found.get(name)
        if value is None:
            continue
        fails = value > limit if side == "max" else value < limit
        if fails:
            raise ParcError(
                f"The {found['language']} {found['split']} set of {found['task']} fails thresholds.{key}: {value:.3g} "
                f"against {limit:g}. Its flagged rows are in {work['check']}. Mend them, or change the threshold."
            )
    write_text(work.output, json.dumps(work["limits"]))


def validation(work: Work) -> None:
    checks = [read_json(Path(path)) for path in work["checks"]]
    rows = [[check.get(name) for name in COLUMNS] for check in checks]
    write_tsv(pl.DataFrame(rows, COLUMNS, orient="row"), work.output)
