# An experiment that needs every rule, for `make docs/rules.svg`. It is only planned, so nothing is translated.
run: [all]
translator: {service: google, pools: true}
thresholds: {max_flagged: 0.5}
tasks:
  demo-topic:
    test: {en: resources/demo/topic/pool.csv}
    bitext: demo-topic
models:
  adapted: {base: mbert, objective: masked-lm, text: {task: demo-topic, languages: en}}
experiments:
  all:
    tasks: demo-topic
    languages: sw
    methods: [vote, parc-labeled, finetune, auto]
    fast: true
    models: [mbert, adapted]
    retrievers: [paraphrase, adapted]
    alignment: procrustes
    validation: true
    similarity: true
    encoders: true
