# Needs an experiment's metrics, predictions and checks. Makes report.html, and its tables and figures as files.


rule report:
    input:
        unpack(experiments.inputs("report")),
    output:
        report(experiments.output("report"), category="{name}"),
        directory("results/experiments/{name}/tables"),
        directory("results/experiments/{name}/figures"),
    log:
        experiments.log("report"),
    wildcard_constraints:
        name=NAME,
    localrule: True
    conda:
        ENVIRONMENT
    params:
        python=PYTHON,
        script=SCRIPTS / "report.py",
    shell:
        "{params.python:q} {params.script:q} {input.job:q} {log:q}"
