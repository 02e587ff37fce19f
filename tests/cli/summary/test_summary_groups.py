"""`parc summary --by`."""

import numpy as np
import openpyxl
import polars as pl
import pytest
from known_feedback import shares_of


@pytest.mark.parametrize(
    ("cells", "groups"),
    [
        (["North", "north ", "North", "", "(blank)", "(all)"], ["((all))", "(all)", "(blank)", "North", "((blank))"]),
        (["10", "9", "9", "9.0", "-1", "0.5"], ["(all)", "-1", "0.5", "9", "10"]),
        (["week 10", "week 9"], ["(all)", "week 9", "week 10"]),
        (["2026-03-02T08:00:00Z", "2026-03-02 17:30", "2026-03-01"], ["(all)", "2026-03-01", "2026-03-02"]),
        (["1/4/2026", "31/3/2026 9:00"], ["(all)", "31/3/2026", "1/4/2026"]),
    ],
)
def test_groups_as_people_type_them(rows, table, cells, groups):
    rows.with_columns(region=np.resize(cells, 2000)).write_csv("labelled.csv")
    assert table("--by region")["region"].unique(maintain_order=True).to_list() == groups


def test_each_column_has_its_own_groups(rows, table):
    overall = table()
    rows = rows.with_columns(
        label=pl.when(pl.int_range(pl.len()) < 1900).then(pl.lit("early")).otherwise(pl.lit("late"))
    )
    rows.write_csv("labelled.csv")
    found = table("--checked answers.csv --random --by region --by label")
    assert found[:3].drop("region", "label_group").equals(overall)
    assert found.group_by("region", "label_group").agg(pl.sum("share"))["share"].to_list() == pytest.approx([1] * 5)
    for (region,), part in rows.group_by("region"):
        group = found.filter(region=region)
        checked = part.join(rows[:150], on="text", how="semi")
        assert group["rows", "checked_rows"].row(0) == (len(part), len(checked))
        assert group["accuracy"][0] == pytest.approx((checked["truth"] == checked["prediction"]).mean())
        assert group["share"].to_list() == pytest.approx(shares_of(part["truth"]), abs=0.1)
    late = found.filter(label_group="late")
    assert late["status", "share_low", "share_high", "accuracy"].unique().rows() == [("no checked row", 0, 1, None)]


def test_several_sheets(rows, table):
    book = openpyxl.Workbook()
    for (region,), part in rows[:400].group_by("region", maintain_order=True):
        sheet = book.create_sheet(region)
        for row in [part.columns, *part.rows()]:
            sheet.append(row)
    book.save("labelled.xlsx")
    rows[:400].write_csv("labelled.csv")
    expected = table("--checked answers.csv --random --by region").rename({"region": "sheet"})
    assert table("--checked answers.csv --random --by sheet", "labelled.xlsx").equals(expected)
