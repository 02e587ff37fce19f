# Conneau et al.'s ablations at their size, for a cluster. Each .txt file has a paragraph on each line.
# The dictionary has the columns `word` (English) and `translation`.
models:
  full: &full
    base: {blocks: 8, width: 768, heads: 12}
    objective: masked-lm
    vocabulary: 80000
    text: data/wikipedia-en.txt
    second_text: data/wikipedia-af.txt
    sampling: 0.7
    epochs: 10
    batch: 256
    rate: 0.0002
  full-other-domain: {<<: *full, second_text: data/web-af.txt}
  full-no-anchors: {<<: *full, anchors: none}
  full-extra-anchors: {<<: *full, dictionaries: data/en-af.csv}
  full-separate-embeddings: {<<: *full, separate_embeddings: true}
  full-separate-3: {<<: *full, separate_blocks: 3}
  full-separate-6: {<<: *full, separate_blocks: 6}
experiments:
  pretraining-full:
    - tasks: [ud-pos, ud-parse]
      languages: [en, af]
      methods: [finetune]
      models: &models [full, full-other-domain, full-no-anchors, full-extra-anchors, full-separate-embeddings,
                       full-separate-3, full-separate-6]
      freeze: 6
      seeds: [0, 1, 2]
    - {tasks: [sib200], languages: [en, af], methods: [], models: *models, encoders: true}
