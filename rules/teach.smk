# Needs a fit and a large test set. Makes the student that labels most of that set, for a grid with `fast: true`.


rule teach:
    input:
        queries=jobs.input("teach", "queries"),
        pools=jobs.input("teach", "pools"),
        fits=jobs.input("teach", "fits"),
        target_data=jobs.input("teach", "target_data"),
        gates=jobs.input("teach", "gates"),
        trained_models=jobs.input("teach", "trained_models"),
        files=jobs.made_files("teach"),
        stamp=jobs.stamp("teach"),
    output:
        "results/students/{experiment}/{task}/{language}/{method}{variant}.safetensors",
    log:
        "results/logs/students/{experiment}/{task}/{language}/{method}{variant}.log",
    benchmark:
        "results/benchmarks/students/{experiment}/{task}/{language}/{method}{variant}.tsv"
    threads: jobs.model_threads
    resources:
        gpu=jobs.gpus,
    params:
        python=PYTHON,
        script=RUN_STAGE,
    shell:
        "{params.python:q} {params.script:q} teach {input.stamp:q} {output:q} 2>&1 | tee {log:q} >&2"
