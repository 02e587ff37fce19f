# The models that shipped experiments train. A config's `models` are laid over these.

# For `realignment`: mBERT aligned on SIB-200's 701 training sentences, in three languages that it saw and one that it did not.
realigned-l2: &realigned
  base: mbert
  objective: l2
  bitexts: {task: ud-pos, languages: [sw, te, yo, wo]}
  epochs: 5
  rate: 0.0001
realigned-weak: {<<: *realigned, objective: weak-contrastive}
realigned-strong: {<<: *realigned, objective: strong-contrastive}

# For `continued-training`: mBERT on the 6,193 Seed sentences of a language, as plain text.
continued-bm: &continued
  base: mbert
  objective: masked-lm
  text: {task: sib200, split: seed, languages: bam_Latn}
  vocabulary: 500
  epochs: 5
  rate: 0.0001
continued-bm-switched: {<<: *continued, dictionaries: {task: sib200, languages: bam_Latn}}
continued-nqo: {<<: *continued, text: {task: sib200, split: seed, languages: nqo_Nkoo}, vocabulary: 2000}

# For `pretraining`: English, and a copy of it that has ids of its own, on disjoint text.
# With long passages or a large vocabulary, so small a model is very slow to start using context.
small-copy: &copy
  base: {blocks: 4, width: 64, heads: 4}
  objective: masked-lm
  vocabulary: 800
  length: 24
  text: {task: amazon, languages: en, half: 1}
  second_text: {task: amazon, languages: en, half: 2}
  anchors: punctuation
  sampling: 0.7
  epochs: 30
  batch: 96
  rate: 0.003
small-copy-other-domain: {<<: *copy, second_text: {task: ag_news, languages: en, half: 2}}
small-copy-no-anchors: {<<: *copy, anchors: none}
small-copy-extra-anchors: {<<: *copy, switched: 0.15}
small-copy-separate-embeddings: {<<: *copy, separate_embeddings: true}
small-copy-separate-1: {<<: *copy, separate_blocks: 1}
small-copy-separate-2: {<<: *copy, separate_blocks: 2}

# A real pair. The Afrikaans text is machine-translated.
small-af: &afrikaans
  <<: *copy
  vocabulary: 1200
  anchors: all
  text: {task: amazon, languages: en}
  second_text:
    - {task: ag_news, languages: af, split: test}
    - {task: amazon, languages: af, split: test}
    - {task: xnli, languages: af, split: test}
small-af-no-anchors: {<<: *afrikaans, anchors: none}
small-af-separate-embeddings: {<<: *afrikaans, separate_embeddings: true}
small-af-separate-2: {<<: *afrikaans, separate_blocks: 2}

# For `corpus-size`: so many Afrikaans news items, alone and with English.
small-af-2000-alone: &alone
  base: {blocks: 4, width: 64, heads: 4}
  objective: masked-lm
  vocabulary: 800
  length: 24
  text: &af_2000 {task: ag_news, languages: af, split: test}
  sampling: 0.7
  epochs: 30
  batch: 96
  rate: 0.003
small-af-500-alone: {<<: *alone, text: &af_500 {<<: *af_2000, rows: 500}, epochs: 100}
small-af-125-alone: {<<: *alone, text: &af_125 {<<: *af_2000, rows: 125}, epochs: 100}
small-af-2000-with-en: {<<: *alone, text: [*af_2000, &en {task: ag_news, languages: en, half: 1}]}
small-af-500-with-en: {<<: *alone, text: [*af_500, *en]}
small-af-125-with-en: {<<: *alone, text: [*af_125, *en]}
