"""An experiment's results, to report.html with its tables and figures, or to just one of those."""

from parc.report.page import build_report
from parc.report.provenance import Record
from parc.storage.files import read_json
from parc.workflow import paths
from parc.workflow.settings.results import Report
from parc.workflow.stages.job import Job


def run(settings: Report, job: Job) -> None:
    records: dict[str, Record] = {}
    for inputs in settings.inputs().values():
        for path in inputs:
            _add_records(path, records)
    report = build_report(settings.report, list(records.values()))
    if job.output.suffix == ".html":
        report.write(job.output)
    else:
        report.write_part(job.output)


def _add_records(output: str, records: dict[str, Record]) -> None:
    """That of the job that made this output, after those of the jobs before it."""
    if output in records or not paths.record(output).exists():
        return
    record = read_json(paths.record(output))
    for path in record["inputs"]:
        _add_records(path, records)
    records[output] = record
