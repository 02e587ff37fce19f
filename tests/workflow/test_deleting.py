"""What Snakemake's dry run and --delete-all-output do to the results."""


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_dry_run_deletes_nothing_and_delete_all_output_leaves_no_table_or_figure(project):
    project.grid["methods"] = ["majority"]
    project.build("report.html")
    project.path("metrics.tsv").unlink()
    project.path("tables/notes.txt").write_text("mine")
    (counts,) = project.folder.glob("results/counts/**/*.parquet")
    counts.write_bytes(b"damaged")
    before = contents(project.folder / "results")

    listed = project.run("--dry-run").output
    assert "is damaged" in listed and "rule count:" in listed and "rule prepare:" not in listed
    listed = project.run("--dry-run", "--delete-all-output", target="report.html").output
    assert "Would delete results/experiments/mine/figures/tickets-heat-map.svg" in listed
    assert before.items() <= contents(project.folder / "results").items()

    project.run("--delete-all-output", target="report.html")
    assert list(contents(project.path(""))) == [project.path("tables/notes.txt")] and not counts.exists()
