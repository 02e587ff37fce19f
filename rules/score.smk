# Needs a test set, pools and neighbour tables. Makes predictions for every method and k that share them.


rule score:
    input:
        unpack(experiments.inputs("score")),
    output:
        experiments.output("score"),
    log:
        experiments.log("score"),
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        gpu=GPU,
    params:
        python=PYTHON,
        script=SCRIPTS / "score.py",
    shell:
        "{params.python:q} {params.script:q} {input.job:q} {log:q}"


rule count:
    input:
        unpack(experiments.inputs("count")),
    output:
        experiments.output("count"),
    log:
        experiments.log("count"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=PYTHON,
        script=SCRIPTS / "count.py",
    shell:
        "{params.python:q} {params.script:q} {input.job:q} {log:q}"
