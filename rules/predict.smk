# Needs test sets, with their neighbour tables or a fit. Makes predictions: `count` those of the methods that run no
# model, `score` those that prompt one, and `predict` the rest. A job has all methods and k that share its model.


rule count:
    input:
        queries=jobs.input("count", "queries"),
        pools=jobs.input("count", "pools"),
        neighbours=jobs.input("count", "neighbours"),
        fits=jobs.input("count", "fits"),
        target_data=jobs.input("count", "target_data"),
        gates=jobs.input("count", "gates"),
        stamp=jobs.stamp("count"),
    output:
        "results/counts/{experiment}/{task}/{language}{variant}.parquet",
    log:
        "results/logs/counts/{experiment}/{task}/{language}{variant}.log",
    benchmark:
        "results/benchmarks/counts/{experiment}/{task}/{language}{variant}.tsv"
    localrule: True
    params:
        python=PYTHON,
        script=RUN_STAGE,
    shell:
        "{params.python:q} {params.script:q} predict {input.stamp:q} {output:q} 2>&1 | tee {log:q} >&2"


rule score:
    input:
        queries=jobs.input("score", "queries"),
        pools=jobs.input("score", "pools"),
        neighbours=jobs.input("score", "neighbours"),
        fits=jobs.input("score", "fits"),
        target_data=jobs.input("score", "target_data"),
        gates=jobs.input("score", "gates"),
        trained_models=jobs.input("score", "trained_models"),
        stamp=jobs.stamp("score"),
    output:
        "results/scores/{experiment}/{task}/{language}/{pattern}/{model}{variant}.parquet",
    log:
        "results/logs/scores/{experiment}/{task}/{language}/{pattern}/{model}{variant}.log",
    benchmark:
        "results/benchmarks/scores/{experiment}/{task}/{language}/{pattern}/{model}{variant}.tsv"
    threads: jobs.model_threads
    resources:
        gpu=jobs.gpus,
    params:
        python=PYTHON,
        script=RUN_STAGE,
    shell:
        "{params.python:q} {params.script:q} predict {input.stamp:q} {output:q} 2>&1 | tee {log:q} >&2"


rule predict:
    input:
        queries=jobs.input("predict", "queries"),
        pools=jobs.input("predict", "pools"),
        neighbours=jobs.input("predict", "neighbours"),
        fits=jobs.input("predict", "fits"),
        target_data=jobs.input("predict", "target_data"),
        students=jobs.input("predict", "students"),
        gates=jobs.input("predict", "gates"),
        trained_models=jobs.input("predict", "trained_models"),
        files=jobs.made_files("predict"),
        stamp=jobs.stamp("predict"),
    output:
        "results/predictions/{experiment}/{task}/{language}{variant}.parquet",
    log:
        "results/logs/predictions/{experiment}/{task}/{language}{variant}.log",
    benchmark:
        "results/benchmarks/predictions/{experiment}/{task}/{language}{variant}.tsv"
    threads: jobs.model_threads
    resources:
        gpu=jobs.gpus,
    params:
        python=PYTHON,
        script=RUN_STAGE,
    shell:
        "{params.python:q} {params.script:q} predict {input.stamp:q} {output:q} 2>&1 | tee {log:q} >&2"
