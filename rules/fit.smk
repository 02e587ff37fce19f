# Needs a pool. Makes what a method learns from it, once for all languages, and on request a model folder of that.


rule fit:
    input:
        pool=jobs.input("fit", "pool"),
        silver=jobs.input("fit", "silver"),
        bitext=jobs.input("fit", "bitext"),
        dictionaries=jobs.input("fit", "dictionaries"),
        test_sets=jobs.input("fit", "test_sets"),
        gates=jobs.input("fit", "gates"),
        after=jobs.input("fit", "after"),
        trained_models=jobs.input("fit", "trained_models"),
        files=jobs.made_files("fit"),
        stamp=jobs.stamp("fit"),
    output:
        arrays="results/fits/{experiment}/{task}/{method}/{model}{variant}.safetensors",
        pool="results/fits/{experiment}/{task}/{method}/{model}{variant}.parquet",
    log:
        "results/logs/fits/{experiment}/{task}/{method}/{model}{variant}.log",
    benchmark:
        "results/benchmarks/fits/{experiment}/{task}/{method}/{model}{variant}.tsv"
    threads: jobs.model_threads
    resources:
        gpu=jobs.gpus,
    params:
        python=PYTHON,
        script=RUN_STAGE,
    shell:
        "{params.python:q} {params.script:q} fit {input.stamp:q} {output:q} 2>&1 | tee {log:q} >&2"


rule export_model:
    input:
        checkpoint=jobs.input("export_model", "checkpoint"),
        trained_models=jobs.input("export_model", "trained_models"),
        stamp=jobs.stamp("export_model"),
    output:
        directory("results/models/{experiment}/{task}/{method}/{model}{variant}"),
    log:
        "results/logs/models/{experiment}/{task}/{method}/{model}{variant}.log",
    benchmark:
        "results/benchmarks/models/{experiment}/{task}/{method}/{model}{variant}.tsv"
    params:
        python=PYTHON,
        script=RUN_STAGE,
    shell:
        "{params.python:q} {params.script:q} export_model {input.stamp:q} {output:q} 2>&1 | tee {log:q} >&2"
