# An experiment that needs every rule, for `make docs/rules.svg`. It is only planned, so nothing is translated.
run: [all]
translator: {service: google, pools: true}
thresholds: {max_flagged: 0.5}
tasks:
  demo-topic:
    test: {en: resources/demo/topic/pool.csv}
    bitext: demo-topic
experiments:
  all:
    tasks: demo-topic
    languages: sw
    methods: [vote, parc-labeled, finetune]
    alignment: procrustes
    validation: true
    similarity: true
    encoders: true
