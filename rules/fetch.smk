# Needs the network. Gets the data, online translations and models of the experiments in `run`, so that they need none.


rule fetch:
    input:
        rows=jobs.input("fetch", "rows"),
        stamp=jobs.stamp("fetch"),
    log:
        "results/logs/fetch.log",
    localrule: True
    params:
        run=RUN_STAGE,
    shell:
        "{params.run:q} fetch {input.stamp:q} 2>&1 | tee {log:q} >&2"
