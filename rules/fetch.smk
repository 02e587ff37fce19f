# Needs the network. Gets the data, online translations and models of the experiments in `run`, so that they need none.


rule fetch:
    input:
        rows=jobs.input("fetch", "rows"),
        stamp=jobs.stamp("fetch"),
    log:
        "results/logs/fetch.log",
    localrule: True
    params:
        python=PYTHON,
        script=RUN_STAGE,
    shell:
        "{params.python:q} {params.script:q} fetch {input.stamp:q} 2>&1 | tee {log:q} >&2"
