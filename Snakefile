# PARC's workflow. `run:` in the config names the experiments to build; results/README.md explains the paths.

import sys
from pathlib import Path

from snakemake.utils import min_version

from parc.config.values import NAME
from parc.workflow import Experiments
from parc.workflow.locks import clear_dead_locks

min_version("9.27")

HERE = Path(str(workflow.current_basedir))
# As paths, which Snakemake does not track, so that moving or reinstalling PARC reruns nothing.
PYTHON, SCRIPTS = Path(sys.executable), HERE / "scripts"
ENVIRONMENT = str(HERE / "environment.yml")  # for the record: jobs run in the Python that runs Snakemake
CONFIG_FILES = [Path(path) for path in workflow.overwrite_configfiles or []]


configfile: HERE / "config.yaml"


if not CONFIG_FILES and Path("config.yaml").exists():
    CONFIG_FILES = [Path("config.yaml")]

    configfile: "config.yaml"


if workflow.is_main_process:
    clear_dead_locks()

# Job files are written while Snakemake builds its graph, so it must not trust folder listings that it has kept.
experiments = Experiments(config, CONFIG_FILES, workflow.is_main_process, lambda: workflow.iocache.deactivate())
limits = workflow.resource_settings
GPU = int(experiments.config.request_gpus)
MODEL_THREADS = experiments.model_threads(
    limits.cores, limits.resources["gpu"].value if "gpu" in limits.resources else 1
)


onstart:
    experiments.check_models()
    # Under a rate limit, each finished job leaves a timer that wakes the scheduler every second, until that fills a
    # core. The default limit is one that no run of ours could reach.
    limiter = workflow.scheduler.job_rate_limiter
    if limiter and limiter.max_jobs / limiter.timespan >= 100:
        workflow.scheduler.job_rate_limiter = None


rule all:
    default_target: True
    input:
        experiments.reports,


include: "rules/prepare.smk"
include: "rules/translate.smk"
include: "rules/validate.smk"
include: "rules/embed.smk"
include: "rules/retrieve.smk"
include: "rules/score.smk"
include: "rules/fit.smk"
include: "rules/predict.smk"
include: "rules/aggregate.smk"
include: "rules/encoders.smk"
include: "rules/report.smk"
include: "rules/fetch.smk"
