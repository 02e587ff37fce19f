# Needs test sets and their translations. Makes encoders.tsv, from one cached pass over each model's layers.


rule encoders:
    input:
        unpack(experiments.inputs("encoders")),
    output:
        experiments.output("encoders"),
    log:
        experiments.log("encoders"),
    wildcard_constraints:
        name=NAME,
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        gpu=GPU,
    params:
        python=PYTHON,
        script=SCRIPTS / "encoders.py",
    shell:
        "{params.python:q} {params.script:q} {input.job:q} {log:q}"
