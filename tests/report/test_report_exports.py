"""A table as TSV, and as LaTeX."""

import csv
import io
import shutil
import subprocess

import pytest

from parc.report.language_names import LanguageCode
from parc.report.latex import latex
from parc.report.table import Number, ReportTable, with_best_in

LANGUAGES = ["en", "af", "ur", "sw", "te", "ta", "mn", "uz", "my", "jv", "tl", "mi"]
AWKWARD = r"[a]_b & $<c>$ 100% --d | \input{x} ^~#"


def wide(rows):
    names = [AWKWARD, "W" * 60, *(f"parc-unlabeled, distiluse, k={k}" for k in range(rows - 2))]
    entries = [
        [name, *[Number(at + 0.5, published=55.5)] * 12, Number(at, margin=1.2)] for at, name in enumerate(names)
    ]
    header = ["method", *map(LanguageCode, LANGUAGES), "mean"]
    return ReportTable(f"wide_{rows}", AWKWARD, f"A note. {'signature|' * 30}", header, with_best_in(entries))


def test_a_tsv_keeps_a_small_p_and_starts_no_formula():
    table = ReportTable("t", "", "", ["=a", LanguageCode("sw"), "p"], [["@b", Number(-1.5), Number.p(3.25e-11)]])
    header, (text, number, p) = csv.reader(io.StringIO(table.tsv()), delimiter="\t")
    assert (header, text, float(number), float(p)) == (["'=a", "sw", "p"], "'@b", -1.5, 3.25e-11)


def test_latex_has_every_column_with_its_caption_note_and_marks():
    source = latex(wide(3))
    assert source.count(r"\textbf{2.5} (55.5)") == len(LANGUAGES) and r"\textbf{2.0}$\pm$1.2" in source
    assert r"\caption{{[}a]\_b \&" in source and "A note." in source and "Swahili (sw)" in source
    assert r"\input" not in source


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex on the PATH")
def test_latex_fits_an_articles_page(tmp_path):
    preamble = r"\documentclass{article}\usepackage{booktabs,longtable,array}"
    (tmp_path / "paper.tex").write_text(
        rf"{preamble}\begin{{document}}" + f"\n{latex(wide(2))}{latex(wide(60))}" + r"\end{document}"
    )
    subprocess.run(["pdflatex", "-halt-on-error", "paper.tex"], cwd=tmp_path, check=True, stdout=subprocess.DEVNULL)
    log = (tmp_path / "paper.log").read_text("latin-1")
    assert "Overfull" not in log and "too large" not in log
