# Needs the tables that hold a cell. Makes that cell's predictions, on request.


rule predict:
    input:
        experiments.inputs("predict"),
    output:
        experiments.output("predict"),
    log:
        experiments.log("predict"),
    wildcard_constraints:
        name=rf"{NAME}/cells/{NAME}/{NAME}/{NAME}/k\d+",
    localrule: True
    shell:
        "{PYTHON:q} {SCRIPTS:q}/predict.py {input[0]:q} {log:q}"
