"""A folder in which release 0.1.0 ran: its config, its translations and its results."""

import polars as pl
from polars.testing import assert_frame_equal
from released_files import unpack
from released_grid import RECORDED, assert_same_predictions
from released_project import TABLES, with_every_key
from servers import backwards, serving

RELEASED = RECORDED / "project/results/experiments/mine"


def test_a_released_project_is_rebuilt_with_nothing_computed_or_translated(tmp_path):
    unpack("project", tmp_path)
    translations = {path: path.read_bytes() for path in tmp_path.glob("kept/**/*.jsonl")}
    with serving(backwards) as server:
        project = with_every_key(tmp_path, server.url)
        written = {table: project.path(table).stat().st_mtime_ns for table in TABLES}
        run = project.run(target=None)

    assert run.jobs["translate"] and not server.requests
    assert translations and all(path.read_bytes() == content for path, content in translations.items())
    assert [run.computed(kind) for kind in ("embeddings", "scores", "checkpoints")] == [0, 0, 0]
    assert_same_predictions(pl.read_parquet(RELEASED / "predictions.parquet"), project.predictions())
    for table in TABLES:
        assert project.path(table).stat().st_mtime_ns > written[table], table
        released = pl.read_csv(RELEASED / table, separator="\t")
        assert_frame_equal(project.table(table).select(released.columns), released, abs_tol=1e-3, check_row_order=False)
    assert project.path("report.html").exists()
