# Every key that release 0.1.0 knows. record.py checks that none is missing.
version: 1
run: [mine]
mirror: mirror
precision: fp32
sample: 7
cache: true
request_gpus: false
shard_size: 30
translator:
  service: google
  model: null
  url: replaced by the address of a test's server
  pools: true
  codes: {af: af-ZA}
  requests_per_second: 200
  timeout: 5
  attempts: 1
  backoff: 0
translations: kept
thresholds: {max_flagged: 0.5, min_bleu: 1, min_chrf: 1, min_similarity: 1}
validation_retriever: models/retriever
tasks:
  topics:
    labels: {health: Health, money: Money, sport: Sports}
    descriptions: {health: ill pill, money: tax cat, sport: run nun}
    patterns:
      p0: "{text} Topic: {mask}"
      p1: {template: "{mask}: {sep}{text}", words: {sport: game}}
    pool: {en: pool.csv}
    test:
      en: {path: english.csv, text_column: comment, label_column: topic, encoding: utf-16}
      sw: swahili.csv
    references: {sw: references.csv}
    bitext: {sw: bitext.csv, sw-human: bitext.csv}
    dictionaries: {sw: dictionary.csv}
    parallel: true
  public:
    dataset: xnli
    bitext: topics
    test:
      sw: {path: pairs.xlsx, text_b_column: hypothesis, sheet: rows}
experiments:
  mine:
    - baselines
    - tasks: [topics]
      languages: [sw]
      methods: [parc-labeled]
      models: [models/bert]
      retrievers: [models/retriever]
      patterns: [p1]
      k: [1, 3]
      sources: [en]
      layout: [authors]
      bor: [vote]
      seeds: [1]
      alignment: [procrustes]
      weights: [pretrained, finetuned]
      examples: [20]
      freeze: [1]
      epochs: [1]
      batch: [8]
      rate: [0.003]
      sample: 7
      validation: true
      similarity: true
      encoders: true
    - tasks: topics
      languages: af
      methods: [finetune-projected]
      models: models/bert
      silver: [af]
      freeze: 1
      epochs: 1
  baselines:
    tasks: topics
    languages: af
    methods: [direct, neighbour-finetune, auto]
    models: checkpoint.safetensors
    retrievers: models/retriever
    patterns: p0
