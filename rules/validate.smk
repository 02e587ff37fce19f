# Needs a translated set, and its source and references if there are any. Makes its checks, and validation.tsv.


rule validate:
    input:
        unpack(experiments.inputs("validate")),
    output:
        experiments.output("validate"),
    log:
        experiments.log("validate"),
    conda:
        ENVIRONMENT
    threads: lambda wildcards: MODEL_THREADS if experiments.runs_model("validate", wildcards) else 1
    resources:
        gpu=lambda wildcards: GPU * experiments.runs_model("validate", wildcards),
    params:
        python=PYTHON,
        script=SCRIPTS / "validate.py",
    shell:
        "{params.python:q} {params.script:q} {input.job:q} {log:q}"


rule gate:
    input:
        unpack(experiments.inputs("gate")),
    output:
        experiments.output("gate"),
    log:
        experiments.log("gate"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=PYTHON,
        script=SCRIPTS / "gate.py",
    shell:
        "{params.python:q} {params.script:q} {input.job:q} {log:q}"


rule validation:
    input:
        unpack(experiments.inputs("validation")),
    output:
        experiments.output("validation"),
    log:
        experiments.log("validation"),
    wildcard_constraints:
        name=NAME,
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=PYTHON,
        script=SCRIPTS / "validation.py",
    shell:
        "{params.python:q} {params.script:q} {input.job:q} {log:q}"
