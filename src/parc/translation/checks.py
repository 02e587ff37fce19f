"""Find damaged translations, with and without references."""

import re
from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
import regex
lazy from sacrebleu.metrics import BLEU, CHRF

FLAGS = ("empty", "untranslated", "cut_short", "looping", "wrong_script", "repeat")
# The script codes that are not Unicode's names for one script.
SCRIPTS = {"Hans": r"\p{Han}", "Hant": r"\p{Han}", "Jpan": r"\p{Han}\p{Hiragana}\p{Katakana}"}
# How many more letters of English one character of these scripts stands for.
EXTRA_LENGTH = {r"\p{Han}": 2, r"[\p{Hangul}\p{Hiragana}\p{Katakana}]": 1, r"\p{Ethiopic}": 0.5}
LOOP = re.compile(r"(\w.{2,59}?)(?:\s*\1){4}", re.S)  # one stretch, five times running
LOOP_SEARCH = 5000  # characters
# Scripts with no spaces between words. Unicode's class SA is Thai, Lao, Khmer, Myanmar and the Tai scripts.
UNSPACED = (
    r"[\p{Line_Break=SA}\p{Han}\p{Hiragana}\p{Katakana}\p{Bopomofo}\p{Yi}\p{Tangut}\p{Nushu}\p{Tibetan}"
    r"\p{Javanese}\p{Balinese}\p{Buginese}\p{Batak}\p{Makasar}\p{Kawi}]"
)
ETHIOPIC_WORDSPACE = "፡"


def text_fields(rows: pl.DataFrame) -> list[str]:
    return ["text", "text_b"] if rows["text_b"].count() else ["text"]


def flags(rows: pl.DataFrame, originals: pl.DataFrame | None, script: str | None) -> pl.DataFrame:
    """One column for each flag. `originals` has the source of each row; without it, two flags cannot be raised."""
    if originals is None:
        originals = rows.clear(len(rows))
    fields = text_fields(rows)
    by_field = [_field_flags(rows[field], originals[field], script) for field in fields]
    in_either = {name: by_field[0][name] | by_field[-1][name] for name in by_field[0].columns}
    same_as_above = pl.all_horizontal(pl.col(fields) == pl.col(fields).shift()).fill_null(False)
    repeat = rows.select(same_as_above).to_series() & ~originals.select(same_as_above).to_series()
    return pl.DataFrame({"id": rows["id"], **in_either, "repeat": repeat})


def _field_flags(texts: pl.Series, originals: pl.Series, script: str | None) -> pl.DataFrame:
    text = pl.col("text")
    original = pl.col("original")
    letters = text.str.count_matches(r"\p{L}")
    letters_in_script = text.str.count_matches(_letter_pattern(script))
    original_words = original.str.count_matches(r"\p{L}+")
    return (
        pl.DataFrame({"text": texts, "original": originals})
        .select(
            empty=text.is_null(),
            untranslated=(text.str.to_lowercase() == original.str.to_lowercase()) & (original_words >= 3),
            cut_short=(_length(text) < _length(original) / 2) & (_length(original) >= 20),
            looping=_loops(texts) & ~_loops(originals),
            wrong_script=(letters >= 10) & (letters_in_script < letters / 4),
        )
        .fill_null(False)
    )


def _letter_pattern(script: str | None) -> str:
    if script is None:
        return r"\p{L}"
    characters = SCRIPTS.get(script, rf"\p{{{script}}}")
    return rf"[\p{{L}}&&[{characters}]]"


def _length(text: pl.Expr) -> pl.Expr:
    extra = sum(text.str.count_matches(script) * weight for script, weight in EXTRA_LENGTH.items())
    return text.str.len_chars() + extra


def _loops(texts: pl.Series) -> pl.Series:
    return pl.Series([bool(text and LOOP.search(text, 0, LOOP_SEARCH)) for text in texts], dtype=pl.Boolean)


def reference_scores(
    machine: pl.DataFrame, human: pl.DataFrame, embed: Callable[[Sequence[str]], np.ndarray]
) -> dict[str, float | int | str]:
    """Corpus BLEU, chrF and mean cosine, from 0 to 100, over the ids in both. A pair's texts are separate segments."""
    both = machine.join(human, on="id", suffix="_human", maintain_order="left")
    segments = pl.concat(both.select(hypothesis=field, reference=f"{field}_human") for field in ("text", "text_b"))
    segments = segments.drop_nulls("reference").fill_null("")
    scores: dict[str, float | int | str] = {"segments": len(segments)}
    if segments.is_empty():
        return scores
    hypotheses = segments["hypothesis"].to_list()
    references = segments["reference"].to_list()
    metrics = {"bleu": BLEU(tokenize=_bleu_tokenizer(references), force=True), "chrf": CHRF()}
    for name, metric in metrics.items():
        scores[name] = metric.corpus_score(hypotheses, [references]).score
        scores[f"{name}_signature"] = str(metric.get_signature())
    hypothesis_vectors, reference_vectors = np.split(embed(hypotheses + references), 2)
    scores["similarity"] = 100 * float(np.vecdot(hypothesis_vectors, reference_vectors).mean())
    return scores


def _bleu_tokenizer(references: list[str]) -> str:
    """The default splits at spaces. The references' script decides, so the language need not be a known one."""
    text = "".join(references)

    def count(pattern: str) -> int:
        return len(regex.findall(pattern, text))

    unspaced = count(UNSPACED)
    if unspaced > count(r"[\p{L}\p{M}]") / 4:  # names in Latin letters can well outnumber Chinese characters
        is_chinese = count(r"\p{Han}") > 0.9 * unspaced
        return "zh" if is_chinese else "char"
    if text.count(ETHIOPIC_WORDSPACE) > text.count(" "):
        return "intl"
    return "13a"
