# Needs all of an experiment's tables. Makes metrics.tsv and predictions.parquet, and similarity.tsv.


rule aggregate:
    input:
        unpack(experiments.inputs("aggregate")),
    output:
        report(experiments.output("aggregate"), category="{name}"),
        "results/experiments/{name}/predictions.parquet",
    log:
        experiments.log("aggregate"),
    wildcard_constraints:
        name=NAME,
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=PYTHON,
        script=SCRIPTS / "aggregate.py",
    shell:
        "{params.python:q} {params.script:q} {input.job:q} {log:q}"


rule similarity:
    input:
        unpack(experiments.inputs("similarity")),
    output:
        experiments.output("similarity"),
    log:
        experiments.log("similarity"),
    wildcard_constraints:
        name=NAME,
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=PYTHON,
        script=SCRIPTS / "similarity.py",
    shell:
        "{params.python:q} {params.script:q} {input.job:q} {log:q}"
