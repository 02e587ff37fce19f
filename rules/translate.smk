# Needs an English set and the config's translator. Makes that set in another language, and adds to translations/.


rule translate:
    input:
        unpack(experiments.inputs("translate")),
    output:
        experiments.output("translate"),
    log:
        experiments.log("translate"),
    conda:
        ENVIRONMENT
    threads: lambda wildcards: MODEL_THREADS if experiments.runs_model("translate", wildcards) else 1
    resources:
        gpu=lambda wildcards: GPU * experiments.runs_model("translate", wildcards),
    params:
        python=PYTHON,
        script=SCRIPTS / "translate.py",
    shell:
        "{params.python:q} {params.script:q} {input.job:q} {log:q}"
