"""The files of --checked: answers from `parc review`, or any table of texts and labels."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from parc.cli.files import readable
from parc.cli.input_files import InputTable, input_file, languages_in
from parc.cli.language_column import LanguageColumn
from parc.cli.options import Options
from parc.datasets.reader import RowReader
from parc.estimators.checked import as_checked, no_checked_rows, read_checked
from parc.estimators.label_scheme import LabelScheme
from parc.formats.table import Table
from parc.review.answers import answers_file, check_texts_intact, open_answers


def read_checked_files(options: Options, scheme: LabelScheme, pair: bool, inputs: Sequence[InputTable]) -> pl.DataFrame:
    """A file may have the input's own columns and encoding, as it does when a speaker fills in a copy."""
    if not options.checked:
        return no_checked_rows()
    parts = []
    for name in options.checked:
        with readable(replace(input_file(name, options), options={})) as file:
            table = open_answers(answers_file(file, options.encoding))
            check_texts_intact(table, pair)
            rows = read_checked(table, scheme, pair)
            parts.append(rows.with_columns(language=_stated_languages(table, options.language_column)))
    return _with_input_languages(as_checked(pl.concat(parts), " and ".join(options.checked)), inputs)


def _stated_languages(table: Table, name: str | None) -> pl.Series | pl.Expr:
    if not name or table.find(name) is None:
        return pl.lit(None, pl.String)
    column = LanguageColumn.of(table, name)
    return pl.Series([code for chunk in table.chunks() for code in column.languages_of(chunk)], dtype=pl.String)


def _with_input_languages(checked: pl.DataFrame, inputs: Sequence[InputTable]) -> pl.DataFrame:
    """A row that states none is in the input's only language, or else in that of the input's row with its text."""
    codes = languages_in(inputs)
    if len(codes) == 1:
        return checked.with_columns(pl.col("language").fill_null(codes[0]))
    wanted = set(checked.filter(pl.col("language").is_null())["text"])
    if not (codes and wanted):
        return checked
    found: dict[str, str] = {}
    for one in inputs:
        assert one.language_column
        reader = RowReader(one.table, one.table.require(one.table.file.text_column), None, None, None)
        for chunk in one.table.chunks():
            pairs = zip(reader.rows(chunk)["text"], one.language_column.languages_of(chunk), strict=True)
            found |= {text: code for text, code in pairs if code and text in wanted}
    of_input = pl.Series([found.get(text) for text in checked["text"]], dtype=pl.String)
    return checked.with_columns(pl.col("language").fill_null(of_input))
