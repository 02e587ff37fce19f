# Needs a user's file, a mirror or the network. Makes a pool or a test set in the one schema.


rule prepare:
    input:
        unpack(experiments.inputs("prepare")),
    output:
        experiments.output("prepare"),
    log:
        experiments.log("prepare"),
    priority: 10  # bad data should show before a model loads
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=PYTHON,
        script=SCRIPTS / "prepare.py",
    shell:
        "{params.python:q} {params.script:q} {input.job:q} {log:q}"
