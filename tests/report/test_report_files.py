"""What goes into a report, and the files that come out."""

import subprocess
import sys

import polars as pl
import pytest
from small_experiment import predicted, report_of, together

from parc.errors import ParcError

PREDICTIONS = together(predicted({"sw": [1, 1, 0, 1]}, k=1), predicted({"sw": [1, 0, 0, 1]}, k=3))


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_each_table_and_figure_can_be_written_alone(tmp_path):
    report_of(tmp_path, PREDICTIONS).write(tmp_path / "all" / "report.html")
    files = files_in(tmp_path / "all")
    assert pl.read_csv(files["tables/t-languages.tsv"], separator="\t")["sw"].to_list() == [75, 50]
    assert rb"vote, k=3 & 50.0 & 50.0$\pm$35.0 \\" in files["tables/t-languages.tex"]
    for number, name in enumerate(["tables/t-means.tsv", "tables/t-means.tex", "figures/t-heat-map.svg"]):
        folder = tmp_path / str(number)
        report_of(tmp_path, PREDICTIONS).write_part(folder / name)
        assert files_in(folder) == {name: files[name]}


@pytest.mark.parametrize("name", ["tables/t-mean.tsv", "tables/t-means.svg", "figures/t-means.tsv", "report.html"])
def test_asking_for_a_part_that_is_not_there_lists_those_that_are(tmp_path, name):
    with pytest.raises(ParcError, match=r"has no .*tables/t-languages\.tex, .*figures/t-k\.svg"):
        report_of(tmp_path, PREDICTIONS).write_part(tmp_path / "out" / name)
    assert not (tmp_path / "out").exists()


def test_the_jobs_records_give_the_notices_models_and_times(tmp_path):
    on_cpu = {"stage": "predict", "device": "cpu", "precision": "fp32", "model_seconds": 1}
    records = [
        {"stage": "prepare", "seconds": 1, "notices": ["planned", "short"]},
        on_cpu | {"seconds": 2, "notices": ["short"], "models": ["org/b@1"], "counts": {"scores computed": 1000}},
        on_cpu | {"seconds": 3, "notices": [], "models": ["org/b@1", "0a1b"], "counts": {"scores computed": 5}},
    ]
    report = report_of(tmp_path, PREDICTIONS, records, notices=["planned"])
    assert report.notices == ["planned", "short"]
    assert report.provenance.facts["Models"] == "a folder with the digest 0a1b, org/b@1"
    assert report.provenance.facts["Devices"] == "cpu (fp32)"
    assert [list(map(str, row)) for row in report.provenance.stages.rows] == [
        ["prepare", "1", "1.0", "0.0", ""],
        ["predict", "2", "5.0", "2.0", "1,005 scores computed"],
    ]


def test_a_test_set_with_no_labels_gets_its_counts_of_predictions(tmp_path):
    report_of(tmp_path, predicted({"sw": [1, 1, 0]}, label=None)).write(tmp_path / "report.html")
    assert "Predicted labels" in (tmp_path / "report.html").read_text()
    assert pl.read_csv(tmp_path / "tables/predicted.tsv", separator="\t")["rows"].to_list() == [2, 1]


def test_planning_can_name_the_inputs_without_heavy_imports():
    code = "import sys, parc.report.inputs, parc.analysis.encoder_study; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "parc.report.inputs" in imported and not imported & {"numpy", "polars", "matplotlib", "scipy"}


def test_an_experiment_with_no_predictions_has_a_page_and_no_parts(tmp_path):
    report_of(tmp_path, PREDICTIONS.clear()).write(tmp_path / "report.html")
    assert "Provenance" in (tmp_path / "report.html").read_text()
    assert not any((tmp_path / "tables").iterdir())
