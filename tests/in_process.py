"""Plan and run the workflow's jobs without starting Snakemake. The rules' outputs and inputs are read from rules/."""

import contextlib
import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from unittest.mock import patch

RULES = Path(__file__).resolve().parents[1] / "rules"
WILDCARDS = {"variant": r"(?:~[^/]*)?", "split": "pool|test|bitext|gatitos|seed", "part": "(?:tables|figures)/.+"}


@dataclass(frozen=True)
class Rule:
    name: str
    inputs: list
    outputs: list

    def wildcards_for(self, path):
        for output in self.outputs:
            pattern = re.sub(r"{(\w+)}", lambda one: f"(?P<{one[1]}>{WILDCARDS.get(one[1], '[^/~]+')})", output)
            if match := re.fullmatch(pattern, path):
                return match.groupdict()
        return None


@cache
def rules():
    found = []
    for text in "".join(path.read_text() for path in sorted(RULES.glob("*.smk"))).split("\nrule ")[1:]:
        name = text.partition(":")[0]
        inputs = re.findall(rf'jobs.input\("{name}", "(\w+)"\)', text)
        found.append(Rule(name, inputs, re.findall(r'"(results/.*?)"', text.partition("    log:")[0])))
    return found


def plan_all(config, target):
    """The stamp file and the outputs of each job that a target needs, in an order in which they can run."""
    from parc.workflow.planning.planner import Planner
    from parc.workflow.rules import load_project
    from parc.workflow.stamping import PlannedStamps

    stamps = PlannedStamps(Planner(load_project(config, [])))
    jobs = {}

    def add(path):
        (rule,) = [rule for rule in rules() if rule.wildcards_for(path) is not None]
        wildcards = rule.wildcards_for(path)
        outputs = tuple(output.format(**wildcards) for output in rule.outputs)
        if outputs in jobs:
            return
        file = stamps.get(rule.name, wildcards)
        for name, paths in file.stamp.inputs.items():
            assert name in rule.inputs or not paths, f"the rule {rule.name} lacks the input {name}"
            for needed in paths:
                add(needed)
        jobs[outputs] = file

    add(target)
    return [(file, outputs) for outputs, file in jobs.items()]


def build_in_process(project, target):
    from parc.workflow.runner import run_job

    with contextlib.chdir(project.folder), patch.dict(os.environ):
        for file, outputs in plan_all(project.config, target):
            run_job(file.stamp.stage, file.path, outputs)


def update_in_process(project, arguments):
    from parc.workflow.due_jobs import due_jobs
    from parc.workflow.runner import run_job

    with contextlib.chdir(project.folder), patch.dict(os.environ):
        for job in due_jobs(arguments):
            run_job(job.stamp.stage, job.stamp_path, job.outputs)
