# Needs an English set and the config's translator. Makes that set in another language, and adds to translations/.


rule translate:
    input:
        english=jobs.input("translate", "english"),
        stamp=jobs.stamp("translate"),
    output:
        "results/translated/{task}/{split}-{language}{variant}.parquet",
    log:
        "results/logs/translated/{task}/{split}-{language}{variant}.log",
    benchmark:
        "results/benchmarks/translated/{task}/{split}-{language}{variant}.tsv"
    threads: jobs.threads_if_model("translate")
    resources:
        gpu=jobs.gpus_if_model("translate"),
    params:
        python=PYTHON,
        script=RUN_STAGE,
    shell:
        "{params.python:q} {params.script:q} translate {input.stamp:q} {output:q} 2>&1 | tee {log:q} >&2"
