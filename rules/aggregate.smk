# Needs all of an experiment's tables. Makes metrics.tsv and predictions.parquet, and similarity.tsv.


rule aggregate:
    input:
        experiments.inputs("aggregate"),
    output:
        report(experiments.output("aggregate"), category="{name}"),
        "results/experiments/{name}/predictions.parquet",
    log:
        experiments.log("aggregate"),
    wildcard_constraints:
        name=NAME,
    localrule: True
    shell:
        "{PYTHON:q} {SCRIPTS:q}/aggregate.py {input[0]:q} {log:q}"


rule similarity:
    input:
        experiments.inputs("similarity"),
    output:
        experiments.output("similarity"),
    log:
        experiments.log("similarity"),
    wildcard_constraints:
        name=NAME,
    localrule: True
    shell:
        "{PYTHON:q} {SCRIPTS:q}/similarity.py {input[0]:q} {log:q}"
