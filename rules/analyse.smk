# Needs test sets and their translations. Makes similarity.tsv of the languages, and encoders.tsv of the models' layers.


rule similarity:
    input:
        stamp=jobs.stamp("similarity"),
    output:
        "results/experiments/{experiment}/similarity.tsv",
    log:
        "results/logs/experiments/{experiment}/similarity.log",
    benchmark:
        "results/benchmarks/experiments/{experiment}/similarity.tsv"
    localrule: True
    params:
        python=PYTHON,
        script=RUN_STAGE,
    shell:
        "{params.python:q} {params.script:q} similarity {input.stamp:q} {output:q} 2>&1 | tee {log:q} >&2"


rule encoders:
    input:
        rows=jobs.input("encoders", "rows"),
        trained_models=jobs.input("encoders", "trained_models"),
        stamp=jobs.stamp("encoders"),
    output:
        "results/experiments/{experiment}/encoders.tsv",
    log:
        "results/logs/experiments/{experiment}/encoders.log",
    benchmark:
        "results/benchmarks/experiments/{experiment}/encoders.tsv"
    threads: jobs.model_threads
    resources:
        gpu=jobs.gpus,
    params:
        python=PYTHON,
        script=RUN_STAGE,
    shell:
        "{params.python:q} {params.script:q} encoders {input.stamp:q} {output:q} 2>&1 | tee {log:q} >&2"
