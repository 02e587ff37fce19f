# Needs the base and the data of a model that the config defines. Makes that model, as a standard folder.


rule train_model:
    input:
        rows=jobs.input("train_model", "rows"),
        trained_models=jobs.input("train_model", "trained_models"),
        files=jobs.made_files("train_model"),
        stamp=jobs.stamp("train_model"),
    output:
        directory("results/trained/{model}"),
    log:
        "results/logs/trained/{model}.log",
    benchmark:
        "results/benchmarks/trained/{model}.tsv"
    threads: jobs.model_threads
    resources:
        gpu=jobs.gpus,
    params:
        python=PYTHON,
        script=RUN_STAGE,
    shell:
        "{params.python:q} {params.script:q} train_model {input.stamp:q} {output:q} 2>&1 | tee {log:q} >&2"
