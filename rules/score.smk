# Needs a test set, pools and neighbour tables. Makes predictions for every method and k that share them.


rule score:
    input:
        experiments.inputs("score"),
    output:
        experiments.output("score"),
    log:
        experiments.log("score"),
    threads: MODEL_THREADS
    resources:
        gpu=1,
    shell:
        "{PYTHON:q} {SCRIPTS:q}/score.py {input[0]:q} {log:q}"


rule fit:
    input:
        experiments.inputs("fit"),
    output:
        experiments.output("fit"),
    log:
        experiments.log("fit"),
    threads: MODEL_THREADS
    resources:
        gpu=1,
    shell:
        "{PYTHON:q} {SCRIPTS:q}/fit.py {input[0]:q} {log:q}"


rule count:
    input:
        experiments.inputs("count"),
    output:
        experiments.output("count"),
    log:
        experiments.log("count"),
    localrule: True
    shell:
        "{PYTHON:q} {SCRIPTS:q}/count.py {input[0]:q} {log:q}"
