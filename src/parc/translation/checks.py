"""Find damaged translations, with and without references."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

FLAGS = ("empty", "untranslated", "cut_short", "looping", "wrong_script", "repeat")
SCRIPTS = {"Hans": r"\p{Han}", "Hant": r"\p{Han}", "Jpan": r"\p{Han}\p{Hiragana}\p{Katakana}"}
# How many more letters of English one character of these scripts stands for.
DENSE = {r"\p{Han}": 2, r"[\p{Hangul}\p{Hiragana}\p{Katakana}]": 1, r"\p{Ethiopic}": 0.5}
LOOP = re.compile(r"(\w.{2,59}?)(?:\s*\1){4}", re.S)  # one stretch, five times running
LOOP_SEARCH = 5000  # characters


def flags(rows: pl.DataFrame, originals: pl.DataFrame | None, script: str | None) -> pl.DataFrame:
    """One column for each flag. `originals` has the source of each row; without it, two flags cannot be raised."""
    originals = rows.clear(len(rows)) if originals is None else originals
    fields = ["text", "text_b"] if rows["text_b"].count() else ["text"]
    each = [_field_flags(rows[field], originals[field], script) for field in fields]
    same = pl.all_horizontal(pl.col(fields) == pl.col(fields).shift()).fill_null(False)
    repeat = rows.select(same).to_series() & ~originals.select(same).to_series()
    either = {name: each[0][name] | each[-1][name] for name in each[0].columns}
    return pl.DataFrame({"id": rows["id"], **either, "repeat": repeat})


def _field_flags(texts: pl.Series, originals: pl.Series, script: str | None) -> pl.DataFrame:
    text, original = pl.col("text"), pl.col("original")
    letters = text.str.count_matches(r"\p{L}")
    own = r"[\p{L}&&[" + SCRIPTS.get(script or "", rf"\p{{{script or 'L'}}}") + "]]"
    return (
        pl.DataFrame({"text": texts, "original": originals})
        .select(
            empty=text.is_null(),
            untranslated=(text.str.to_lowercase() == original.str.to_lowercase())
            & (original.str.count_matches(r"\p{L}+") >= 3),
            cut_short=(_length(text) < _length(original) / 2) & (_length(original) >= 20),
            looping=_loops(texts) & ~_loops(originals),
            wrong_script=(letters >= 10) & (text.str.count_matches(own) < letters / 4),
        )
        .fill_null(False)
    )


def _length(text: pl.Expr) -> pl.Expr:
    return text.str.len_chars() + sum(text.str.count_matches(script) * more for script, more in DENSE.items())


def _loops(texts: pl.Series) -> pl.Series:
    return pl.Series([bool(text and LOOP.search(text, 0, LOOP_SEARCH)) for text in texts], dtype=pl.Boolean)


def against_references(
    machine: pl.DataFrame, human: pl.DataFrame, embed: Callable[[Sequence[str]], np.ndarray], language: str
) -> dict[str, float | int | str]:
    """Corpus BLEU, chrF and mean cosine, from 0 to 100, over the ids in both. A pair's texts are separate segments."""
    from sacrebleu.metrics import BLEU, CHRF

    both = machine.join(human, on="id", suffix="_human", maintain_order="left")
    segments = pl.concat(both.select(ours=name, theirs=f"{name}_human") for name in ("text", "text_b"))
    ours, theirs = segments.drop_nulls("theirs").fill_null("").to_dict(as_series=False).values()
    scores: dict[str, float | int | str] = {"segments": len(ours)}
    # The default tokenizer splits at spaces, which these languages do not write.
    unspaced = "zh" if language.startswith(("zh", "yue")) else "char" if language in ("ja", "th", "lo", "km") else None
    for name, metric in {"bleu": BLEU(tokenize=unspaced, force=True), "chrf": CHRF()}.items() if ours else ():
        scores[name] = metric.corpus_score(ours, [theirs]).score
        scores[f"{name}_signature"] = str(metric.get_signature())
    if ours:
        scores["similarity"] = 100 * float(np.vecdot(*np.split(embed(ours + theirs), 2)).mean())
    return scores
