# Needs a translated set, and its source and references if there are any. Makes its checks, a file that says that they
# meet the config's thresholds, and an experiment's validation.tsv.


rule validate:
    input:
        rows=jobs.input("validate", "rows"),
        english=jobs.input("validate", "english"),
        references=jobs.input("validate", "references"),
        trained_models=jobs.input("validate", "trained_models"),
        stamp=jobs.stamp("validate"),
    output:
        "results/validated/{task}/{split}-{language}{variant}.json",
    log:
        "results/logs/validated/{task}/{split}-{language}{variant}.log",
    benchmark:
        "results/benchmarks/validated/{task}/{split}-{language}{variant}.tsv"
    threads: jobs.threads_if_model("validate")
    resources:
        gpu=jobs.gpus_if_model("validate"),
    params:
        python=PYTHON,
        script=RUN_STAGE,
    shell:
        "{params.python:q} {params.script:q} validate {input.stamp:q} {output:q} 2>&1 | tee {log:q} >&2"


rule gate:
    input:
        check=jobs.input("gate", "check"),
        stamp=jobs.stamp("gate"),
    output:
        "results/passed/{task}/{split}-{language}{variant}.json",
    log:
        "results/logs/passed/{task}/{split}-{language}{variant}.log",
    benchmark:
        "results/benchmarks/passed/{task}/{split}-{language}{variant}.tsv"
    localrule: True
    params:
        python=PYTHON,
        script=RUN_STAGE,
    shell:
        "{params.python:q} {params.script:q} gate {input.stamp:q} {output:q} 2>&1 | tee {log:q} >&2"


rule validation_table:
    input:
        checks=jobs.input("validation_table", "checks"),
        stamp=jobs.stamp("validation_table"),
    output:
        "results/experiments/{experiment}/validation.tsv",
    log:
        "results/logs/experiments/{experiment}/validation.log",
    benchmark:
        "results/benchmarks/experiments/{experiment}/validation.tsv"
    localrule: True
    params:
        python=PYTHON,
        script=RUN_STAGE,
    shell:
        "{params.python:q} {params.script:q} validation_table {input.stamp:q} {output:q} 2>&1 | tee {log:q} >&2"
