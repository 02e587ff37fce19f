# Needs a task's bitext in a language. Makes, on request, the links between its words.


rule align_words:
    input:
        bitext=jobs.input("align_words", "bitext"),
        trained_models=jobs.input("align_words", "trained_models"),
        stamp=jobs.stamp("align_words"),
    output:
        "results/links/{task}/{language}/{source}/{model}.parquet",
    log:
        "results/logs/links/{task}/{language}/{source}/{model}.log",
    benchmark:
        "results/benchmarks/links/{task}/{language}/{source}/{model}.tsv"
    threads: jobs.model_threads
    resources:
        gpu=jobs.gpus,
    params:
        python=PYTHON,
        script=RUN_STAGE,
    shell:
        "{params.python:q} {params.script:q} align_words {input.stamp:q} {output:q} 2>&1 | tee {log:q} >&2"
