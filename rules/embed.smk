# Needs a pool or a test set. Makes one shard of its embeddings.


rule embed:
    input:
        rows=jobs.input("embed", "rows"),
        trained_models=jobs.input("embed", "trained_models"),
        stamp=jobs.stamp("embed"),
    output:
        "results/embeddings/{task}/{split}-{language}{variant}/{retriever}/{shard}.parquet",
    log:
        "results/logs/embeddings/{task}/{split}-{language}{variant}/{retriever}/{shard}.log",
    benchmark:
        "results/benchmarks/embeddings/{task}/{split}-{language}{variant}/{retriever}/{shard}.tsv"
    wildcard_constraints:
        shard=r"\d+",
    threads: jobs.model_threads
    resources:
        gpu=jobs.gpus,
    params:
        python=PYTHON,
        script=RUN_STAGE,
    shell:
        "{params.python:q} {params.script:q} embed {input.stamp:q} {output:q} 2>&1 | tee {log:q} >&2"
