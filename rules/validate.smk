# Needs a translated set, and its source and references if there are any. Makes its checks, and validation.tsv.


rule validate:
    input:
        experiments.inputs("validate"),
    output:
        experiments.output("validate"),
    log:
        experiments.log("validate"),
    threads: lambda wildcards: MODEL_THREADS if experiments.gpus("validate")(wildcards) else 1
    resources:
        gpu=experiments.gpus("validate"),
    shell:
        "{PYTHON:q} {SCRIPTS:q}/validate.py {input[0]:q} {log:q}"


rule gate:
    input:
        experiments.inputs("gate"),
    output:
        experiments.output("gate"),
    log:
        experiments.log("gate"),
    localrule: True
    shell:
        "{PYTHON:q} {SCRIPTS:q}/gate.py {input[0]:q} {log:q}"


rule validation:
    input:
        experiments.inputs("validation"),
    output:
        experiments.output("validation"),
    log:
        experiments.log("validation"),
    wildcard_constraints:
        name=NAME,
    localrule: True
    shell:
        "{PYTHON:q} {SCRIPTS:q}/validation.py {input[0]:q} {log:q}"
