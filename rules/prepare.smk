# Needs a user's file, a mirror or the network. Makes a pool or a test set in the one schema.


rule prepare:
    input:
        experiments.inputs("prepare"),
    output:
        experiments.output("prepare"),
    log:
        experiments.log("prepare"),
    priority: 10  # bad data should show before a model loads
    localrule: True
    shell:
        "{PYTHON:q} {SCRIPTS:q}/prepare.py {input[0]:q} {log:q}"
