# Needs an experiment's metrics, predictions and checks. Makes report.html, and its tables and figures as files.


rule report:
    input:
        experiments.inputs("report"),
    output:
        report(experiments.output("report"), category="{name}"),
        directory("results/experiments/{name}/tables"),
        directory("results/experiments/{name}/figures"),
    log:
        experiments.log("report"),
    wildcard_constraints:
        name=NAME,
    localrule: True
    shell:
        "{PYTHON:q} {SCRIPTS:q}/report.py {input[0]:q} {log:q}"
