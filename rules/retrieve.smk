# Needs the embeddings of a test set and a pool, and perhaps a bitext. Makes their neighbour table.


rule procrustes:
    input:
        bitext=jobs.input("procrustes", "bitext"),
        trained_models=jobs.input("procrustes", "trained_models"),
        stamp=jobs.stamp("procrustes"),
    output:
        "results/alignments/{task}/{language}/{source}/{retriever}.safetensors",
    log:
        "results/logs/alignments/{task}/{language}/{source}/{retriever}.log",
    benchmark:
        "results/benchmarks/alignments/{task}/{language}/{source}/{retriever}.tsv"
    threads: jobs.model_threads
    resources:
        gpu=jobs.gpus,
    params:
        python=PYTHON,
        script=RUN_STAGE,
    shell:
        "{params.python:q} {params.script:q} procrustes {input.stamp:q} {output:q} 2>&1 | tee {log:q} >&2"


rule retrieve:
    input:
        queries=jobs.input("retrieve", "queries"),
        pool=jobs.input("retrieve", "pool"),
        query_embeddings=jobs.input("retrieve", "query_embeddings"),
        pool_embeddings=jobs.input("retrieve", "pool_embeddings"),
        alignment=jobs.input("retrieve", "alignment"),
        stamp=jobs.stamp("retrieve"),
    output:
        "results/neighbours/{experiment}/{task}/{language}/{source}/{retriever}{variant}.parquet",
    log:
        "results/logs/neighbours/{experiment}/{task}/{language}/{source}/{retriever}{variant}.log",
    benchmark:
        "results/benchmarks/neighbours/{experiment}/{task}/{language}/{source}/{retriever}{variant}.tsv"
    threads: min(2, jobs.model_threads)  # so that it can run beside a model's job
    params:
        python=PYTHON,
        script=RUN_STAGE,
    shell:
        "{params.python:q} {params.script:q} retrieve {input.stamp:q} {output:q} 2>&1 | tee {log:q} >&2"
