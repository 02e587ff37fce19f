# Needs a pool or a test set. Makes one shard of its embeddings.


rule embed:
    input:
        unpack(experiments.inputs("embed")),
    output:
        experiments.output("embed"),
    log:
        experiments.log("embed"),
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        gpu=GPU,
    params:
        python=PYTHON,
        script=SCRIPTS / "embed.py",
    shell:
        "{params.python:q} {params.script:q} {input.job:q} {log:q}"
