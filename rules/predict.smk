# Needs the tables that hold a cell. Makes that cell's predictions, on request.


rule predict:
    input:
        unpack(experiments.inputs("predict")),
    output:
        experiments.output("predict"),
    log:
        experiments.log("predict"),
    wildcard_constraints:
        name=rf"{NAME}/cells/{NAME}/{NAME}/{NAME}/k\d+",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=PYTHON,
        script=SCRIPTS / "predict.py",
    shell:
        "{params.python:q} {params.script:q} {input.job:q} {log:q}"
