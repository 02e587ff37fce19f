# Needs the network. Gets the data, online translations and models of the experiments in `run`, so that they need none.


rule fetch:
    input:
        unpack(experiments.inputs("fetch")),
    log:
        experiments.log("fetch"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=PYTHON,
        script=SCRIPTS / "fetch.py",
    shell:
        "{params.python:q} {params.script:q} {input.job:q} {log:q}"
