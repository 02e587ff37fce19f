# Needs an experiment's predictions. Makes metrics.tsv and predictions.parquet, and on request one cell's rows.


rule aggregate:
    input:
        tables=jobs.input("aggregate", "tables"),
        stamp=jobs.stamp("aggregate"),
    output:
        metrics=report("results/experiments/{experiment}/metrics.tsv", category="{experiment}"),
        predictions="results/experiments/{experiment}/predictions.parquet",
    log:
        "results/logs/experiments/{experiment}/metrics.log",
    benchmark:
        "results/benchmarks/experiments/{experiment}/metrics.tsv"
    localrule: True
    params:
        python=PYTHON,
        script=RUN_STAGE,
    shell:
        "{params.python:q} {params.script:q} aggregate {input.stamp:q} {output:q} 2>&1 | tee {log:q} >&2"


rule extract_cell:
    input:
        tables=jobs.input("extract_cell", "tables"),
        stamp=jobs.stamp("extract_cell"),
    output:
        "results/experiments/{experiment}/cells/{task}/{language}/{pattern}/k{k}.parquet",
    log:
        "results/logs/experiments/{experiment}/cells/{task}/{language}/{pattern}/k{k}.log",
    benchmark:
        "results/benchmarks/experiments/{experiment}/cells/{task}/{language}/{pattern}/k{k}.tsv"
    wildcard_constraints:
        k=r"\d+",
    localrule: True
    params:
        python=PYTHON,
        script=RUN_STAGE,
    shell:
        "{params.python:q} {params.script:q} extract_cell {input.stamp:q} {output:q} 2>&1 | tee {log:q} >&2"
