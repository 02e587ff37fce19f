"""Check a translated set, hold the run if it fails the config's thresholds, and collect validation.tsv."""

import json
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from parc.data import languages
from parc.data.files import read_json, write_text
from parc.data.rows import read_table, write_tsv
from parc.errors import ParcError
from parc.stages.engine import engine_of
from parc.stages.job import Work
from parc.translation.alignment import align
from parc.translation.checks import FLAGS, against_references, flags

COLUMNS = pl.Schema(
    {
        **dict.fromkeys(["task", "language", "split"], pl.String()),
        **dict.fromkeys(["bleu", "chrf", "similarity"], pl.Float64()),
        **dict.fromkeys(["segments", "rows", "missing", "flagged", *FLAGS], pl.Int64()),
        **dict.fromkeys(["bleu_signature", "chrf_signature"], pl.String()),
    }
)


def validate(work: Work) -> None:
    rows, originals = read_table(work["rows"]), None
    found: dict[str, Any] = {name: work[name] for name in ("task", "language", "split")} | {"rows": len(rows)}
    if "english" in work.settings:
        english = read_table(work["english"])
        by_id = rows.select("id").join(english, on="id", how="left", maintain_order="left")
        originals = by_id if work["by_id"] else english[align(rows, english)]
        found["missing"] = max(0, len(english) - len(rows)) if work["whole"] else 0
    language = languages.find(work["language"])
    raised = flags(rows, originals, language.script if language else None)
    found["ids"] = {flag: raised.filter(flag)["id"].to_list() for flag in FLAGS}
    found |= {flag: len(ids) for flag, ids in found["ids"].items()}
    found["flagged"] = len(raised.filter(pl.any_horizontal(FLAGS)))
    if "human" in work.settings:
        with engine_of(work) as engine:
            machine, human = read_table(work["machine"]), read_table(work["human"])
            embed = partial(engine.embed, work["retriever"])
            found |= against_references(machine, human, embed, languages.canonical_code(work["language"]))
        if not found["segments"]:
            raise ParcError(f"The {work['language']} references of {work['task']} share no id with its test set.")
    write_text(work.output, json.dumps(found, indent=1))


def gate(work: Work) -> None:
    found = read_json(Path(work["check"]))
    for key, limit in work["limits"].items():
        side, _, name = key.partition("_")
        value = found["flagged"] / found["rows"] if name == "flagged" else found.get(name)
        if value is not None and (value > limit if side == "max" else value < limit):
            raise ParcError(
                f"The {found['language']} {found['split']} set of {found['task']} fails thresholds.{key}: {value:.3g} "
                f"against {limit:g}. Its flagged rows are in {work['check']}. Mend them, or change the threshold."
            )
    write_text(work.output, json.dumps(work["limits"]))


def validation(work: Work) -> None:
    found = [read_json(Path(path)) for path in work["checks"]]
    write_tsv(pl.DataFrame([[one.get(name) for name in COLUMNS] for one in found], COLUMNS, orient="row"), work.output)
