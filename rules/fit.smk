# Needs a pool. Makes what a method learns from it, once for all languages, and then their predictions.


rule fit:
    input:
        unpack(experiments.inputs("fit")),
    output:
        experiments.output("fit"),
    log:
        experiments.log("fit"),
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        gpu=GPU,
    params:
        python=PYTHON,
        script=SCRIPTS / "fit.py",
    shell:
        "{params.python:q} {params.script:q} {input.job:q} {log:q}"


rule label:
    input:
        unpack(experiments.inputs("label")),
    output:
        experiments.output("label"),
    log:
        experiments.log("label"),
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        gpu=GPU,
    params:
        python=PYTHON,
        script=SCRIPTS / "label.py",
    shell:
        "{params.python:q} {params.script:q} {input.job:q} {log:q}"
