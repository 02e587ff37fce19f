"""The share of a cold run that is spent outside the models: Table 1 on 200 rows a language, bar neighbour-finetune."""

from benchmarks.inputs import job_logs, scratch, snakemake
from benchmarks.startup import by_stage
from benchmarks.timing import timed_command


def run() -> None:
    with scratch() as folder:
        seconds = timed_command(snakemake(run="table1-prompts", sample=200), folder).seconds
        logs = job_logs(folder)
    inside = sum(log.get("model_seconds", 0) for log in logs)
    print(f"\nA cold table1: {seconds:.0f} s, of which {inside:.0f} in a model and {1 - inside / seconds:.1%} outside")
    by_stage(logs)
