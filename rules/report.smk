# Needs an experiment's metrics, predictions and analyses. Makes report.html with all its tables and figures beside it,
# or just the one of those that is asked for.


rule report:
    input:
        metrics=jobs.input("report", "metrics"),
        predictions=jobs.input("report", "predictions"),
        analyses=jobs.input("report", "analyses"),
        neighbours=jobs.input("report", "neighbours"),
        pools=jobs.input("report", "pools"),
        stamp=jobs.stamp("report"),
    output:
        report("results/experiments/{experiment}/report.html", category="{experiment}"),
    log:
        "results/logs/experiments/{experiment}/report.log",
    benchmark:
        "results/benchmarks/experiments/{experiment}/report.tsv"
    localrule: True
    params:
        python=PYTHON,
        script=RUN_STAGE,
    shell:
        "{params.python:q} {params.script:q} report {input.stamp:q} {output:q} 2>&1 | tee {log:q} >&2"


rule report_part:
    input:
        metrics=jobs.input("report_part", "metrics"),
        predictions=jobs.input("report_part", "predictions"),
        analyses=jobs.input("report_part", "analyses"),
        neighbours=jobs.input("report_part", "neighbours"),
        pools=jobs.input("report_part", "pools"),
        stamp=jobs.stamp("report_part"),
    output:
        "results/experiments/{experiment}/{part}",
    log:
        "results/logs/experiments/{experiment}/{part}.log",
    benchmark:
        "results/benchmarks/experiments/{experiment}/{part}.tsv"
    wildcard_constraints:
        part=r"tables/[^/]+\.(?:tsv|tex)|figures/[^/]+\.svg",
    localrule: True
    params:
        python=PYTHON,
        script=RUN_STAGE,
    shell:
        "{params.python:q} {params.script:q} report {input.stamp:q} {output:q} 2>&1 | tee {log:q} >&2"
