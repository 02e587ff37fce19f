# PARC's workflow. `run:` in the config names the experiments to build; results/README.md explains the paths.
#
# A rule's inputs follow from its wildcards and the config, by the method of its name in parc/workflow/planning/planner.py.
# Its `stamp` holds the job's settings, and the versions of the files, models and code that it depends on.

import gc
from pathlib import Path

from snakemake.utils import min_version

# Imports and a graph of jobs make many objects and little garbage. Looking for it is a fifth of a run with nothing to do.
gc.freeze()
gc.set_threshold(200_000)

from parc.config.values import NAME
from parc.storage.places import SHIPPED
from parc.workflow.paths import VARIANT
from parc.workflow.rules import PYTHON, RUN_STAGE, Jobs
from parc.workflow.snakemake_internals import config_files
from parc.workflow.stamping import MANIFEST_VARIABLE

min_version("9.27")

CONFIG_FILES = config_files(workflow)


configfile: SHIPPED / "config.yaml"


if not CONFIG_FILES and Path("config.yaml").exists():
    CONFIG_FILES = [Path("config.yaml")]

    configfile: "config.yaml"


jobs = Jobs(workflow, config, CONFIG_FILES)


envvars:
    MANIFEST_VARIABLE,


wildcard_constraints:
    experiment=NAME,
    task=NAME,
    split="pool|test|bitext|gatitos|seed",
    language=r"\w[\w.+-]*",
    source=NAME,
    pattern=NAME,
    method=NAME,
    model=NAME,
    retriever=NAME,
    variant=VARIANT,


onstart:
    jobs.before_first()


rule all:
    default_target: True
    input:
        jobs.reports,


include: "rules/prepare.smk"
include: "rules/translate.smk"
include: "rules/validate.smk"
include: "rules/train.smk"
include: "rules/embed.smk"
include: "rules/retrieve.smk"
include: "rules/align.smk"
include: "rules/fit.smk"
include: "rules/teach.smk"
include: "rules/predict.smk"
include: "rules/aggregate.smk"
include: "rules/analyse.smk"
include: "rules/report.smk"
include: "rules/fetch.smk"
