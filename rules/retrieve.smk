# Needs the shards of a test set and a pool. Makes their neighbour table.


rule retrieve:
    input:
        experiments.inputs("retrieve"),
    output:
        experiments.output("retrieve"),
    log:
        experiments.log("retrieve"),
    threads: 2
    shell:
        "{PYTHON:q} {SCRIPTS:q}/retrieve.py {input[0]:q} {log:q}"
