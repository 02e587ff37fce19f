# Needs a user's file, a mirror or the network. Makes a pool, a test set or a bitext in the one schema.


rule prepare:
    input:
        files=jobs.made_files("prepare"),
        stamp=jobs.stamp("prepare"),
    output:
        "results/rows/{task}/{split}-{language}{variant}.parquet",
    log:
        "results/logs/rows/{task}/{split}-{language}{variant}.log",
    benchmark:
        "results/benchmarks/rows/{task}/{split}-{language}{variant}.tsv"
    priority: 10  # bad data should show before a model loads
    localrule: True
    params:
        python=PYTHON,
        script=RUN_STAGE,
    shell:
        "{params.python:q} {params.script:q} prepare {input.stamp:q} {output:q} 2>&1 | tee {log:q} >&2"
