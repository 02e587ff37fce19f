# Needs a pool or a test set. Makes one shard of its embeddings.


rule embed:
    input:
        experiments.inputs("embed"),
    output:
        experiments.output("embed"),
    log:
        experiments.log("embed"),
    threads: MODEL_THREADS
    resources:
        gpu=1,
    shell:
        "{PYTHON:q} {SCRIPTS:q}/embed.py {input[0]:q} {log:q}"
