# Needs a test set's shard, a pool's shards and perhaps a bitext. Makes their neighbour table.


rule align:
    input:
        unpack(experiments.inputs("align")),
    output:
        experiments.output("align"),
    log:
        experiments.log("align"),
    conda:
        ENVIRONMENT
    threads: MODEL_THREADS
    resources:
        gpu=GPU,
    params:
        python=PYTHON,
        script=SCRIPTS / "align.py",
    shell:
        "{params.python:q} {params.script:q} {input.job:q} {log:q}"


rule retrieve:
    input:
        unpack(experiments.inputs("retrieve")),
    output:
        experiments.output("retrieve"),
    log:
        experiments.log("retrieve"),
    conda:
        ENVIRONMENT
    threads: min(2, MODEL_THREADS)  # so that it can run beside a model's job
    params:
        python=PYTHON,
        script=SCRIPTS / "retrieve.py",
    shell:
        "{params.python:q} {params.script:q} {input.job:q} {log:q}"
