# Needs an English set and the config's translator. Makes that set in another language, and adds to translations/.


rule translate:
    input:
        experiments.inputs("translate"),
    output:
        experiments.output("translate"),
    log:
        experiments.log("translate"),
    threads: lambda wildcards: MODEL_THREADS if experiments.gpus("translate")(wildcards) else 1
    resources:
        gpu=experiments.gpus("translate"),
    shell:
        "{PYTHON:q} {SCRIPTS:q}/translate.py {input[0]:q} {log:q}"
