# The shipped experiments, at full size. `--config sample=N` cuts any of them down.

demo:
  tasks: [demo-topic, demo-sentiment]
  methods: [majority, direct, random, vote, parc-unlabeled, parc-labeled]
  k: [1, 3]

# Table 1
table1: [table1-prompts, table1-finetune]
table1-prompts:
  - &table1
    tasks: [amazon]
    patterns: [p2]
    languages: &eleven [en, af, ur, sw, te, ta, mn, uz, my, jv, tl]
    methods: [majority, random, direct, vote, parc-unlabeled, parc-labeled]
    layout: authors
  - {<<: *table1, tasks: [ag_news], patterns: [p0]}
  - {<<: *table1, tasks: [xnli], patterns: [p2]}
# Apart, because it trains once for every query and may want a smaller sample.
table1-finetune:
  - &finetune {<<: *table1, methods: [neighbour-finetune]}
  - {<<: *finetune, tasks: [ag_news], patterns: [p0]}
  - {<<: *finetune, tasks: [xnli], patterns: [p2]}

# Table 2 and Figure 2
effect-of-k:
  - &effect
    tasks: [amazon]
    patterns: [p2]
    languages: *eleven
    methods: [majority, direct, parc-unlabeled, parc-labeled]
    k: &all_k [1, 3, 5, 10, 20, 30]
    layout: authors
  - {<<: *effect, tasks: [ag_news], patterns: [p0]}
  - {<<: *effect, tasks: [xnli], patterns: [p2]}

# Tables 3, 9 and 16, and Figure 3
languages:
  tasks: [amazon]
  patterns: [p2]
  languages: [af, ur, sw, te, ta, mn, uz, my, jv, tl]
  sources: [en, de, zh, hi, ceb]
  methods: [parc-unlabeled, parc-labeled]
  layout: authors
  similarity: true

# Tables 4 and 17. Their AG News figures mix p0 (mBERT with paraphrase) and p2.
robustness:
  - &robustness
    tasks: [amazon]
    patterns: [p2]
    k: [5]
    languages: *eleven
    methods: [direct, parc-unlabeled, parc-labeled]
    retrievers: [pooling, distiluse, paraphrase, labse]
    layout: authors
  - &ag_news {<<: *robustness, tasks: [ag_news], k: [1]}
  - {<<: *ag_news, patterns: [p0], retrievers: [paraphrase]}
  - &xnli {<<: *robustness, tasks: [xnli], patterns: [p1], k: [3]}
  - {<<: *robustness, models: [xlmr], retrievers: [paraphrase]}
  - {<<: *ag_news, models: [xlmr], retrievers: [paraphrase]}
  - {<<: *xnli, models: [xlmr], retrievers: [paraphrase]}

# The pattern and label word with which XLM-R gives Table 4's Amazon figures
xlmr-amazon:
  tasks: [amazon-bad]
  patterns: [p0]
  k: [5]
  bor: vote
  languages: *eleven
  methods: [direct, vote, parc-unlabeled, parc-labeled]
  models: [xlmr]
  layout: authors

# Table 5, which names no pattern: p2 is the one of the paper's text, and p0 that of its Table 1
unseen:
  tasks: [ag_news]
  patterns: [p2, p0]
  languages: [ig, sn, mt, co, sm, st, haw, zu, ny]
  methods: [direct, parc-unlabeled, parc-labeled]
  k: [1, 3, 5]
  layout: authors

# Table 8, and the checks of every other translated set that the paper uses
translation:
  - tasks: [xnli]
    patterns: [p2]
    languages: [sw, ur]
    methods: [direct, parc-unlabeled, parc-labeled]
    layout: authors
    validation: true
  - {tasks: [amazon], sources: [ceb, uz], methods: [], validation: true}
  - {tasks: [ag_news], sources: [de, zh, ceb], methods: [], validation: true}
  - {tasks: [xnli], methods: [], validation: true}

# Tables 12 to 14
patterns:
  tasks: [amazon, ag_news, xnli]
  languages: *eleven
  methods: [majority, direct, parc-unlabeled, parc-labeled]
  k: *all_k
  layout: authors

# Table 15
conc:
  tasks: [ag_news]
  patterns: [p0]
  languages: *eleven
  methods: [majority, direct, parc-unlabeled, conc-unlabeled, parc-labeled, conc-labeled]
  k: *all_k
  layout: authors

# Table 6
finetuned:
  tasks: [amazon]
  patterns: [p1, p2, p3, p4]
  languages: [en, te]
  methods: [direct, parc-unlabeled, parc-labeled]
  weights: [pretrained, finetuned]
  layout: authors

paper: [table1, effect-of-k, languages, robustness, unseen, finetuned, translation, patterns, conc]

# The methods of `parc classify`, on the paper's languages
auto:
  tasks: [amazon, ag_news, sib200]
  languages: *eleven
  methods: [probe, auto, auto-unlabeled]

# auto-unlabeled with no pool at all
descriptions:
  tasks: [amazon, ag_news, sib200]
  languages: *eleven
  methods: [auto-unlabeled]
  sources: []

# The same for pairs of texts
pairs:
  tasks: [xnli]
  languages: *eleven
  methods: [probe, nli, auto]

# What to expect in each of 205 languages
sib200:
  tasks: [sib200]
  methods: [probe, auto]

# Wu's thesis: fine-tuning on English, and testing on the rest
transfer:
  - &transfer
    tasks: [sib200]
    languages: *eleven
    methods: [finetune, feature-based]
    freeze: [0, 3, 6, 9]
    batch: 16
    seeds: [0, 1, 2, 3, 4]
  - {<<: *transfer, methods: [finetune-projected, finetune-self-trained], freeze: 6, seeds: 0, silver: [mn, my, sw, uz]}

# Its analyses, in the languages with a known WikiSize and ten that mBERT never saw
encoders:
  tasks: [sib200]
  languages: [en, af, ur, sw, te, ta, mn, uz, my, jv, tl, de, zh, hi, ceb, am, ha, ig, km, mt, or, sm, sn, so, zu]
  methods: [finetune]
  batch: 16
  encoders: true

# Whether Procrustes rescues the paraphrase retriever
alignment:
  - &alignment
    tasks: [amazon, ag_news, xnli]
    languages: [sw, jv, tl, uz]
    methods: [vote]
    k: [1, 10]
    alignment: [none, procrustes]
  - {<<: *alignment, retrievers: [labse], alignment: none}

# Whether fine-tuning LaBSE does better than auto
single-texts:
  tasks: [amazon, sib200]
  languages: *eleven
  methods: [auto, finetune]
  models: [labse]
  freeze: 3
  epochs: 2
  rate: 0.00008

# What helps in languages that the encoders never saw
adaptation: [adaptation-dictionary, adaptation-bitext, adaptation-checked]
adaptation-dictionary:
  tasks: [sib200]
  methods: [auto]
  adapt: [none, dictionary]
adaptation-bitext:
  tasks: [sib200]
  languages: [ace_Arab, bam_Latn, dik_Latn, fuv_Latn, knc_Arab, mni_Beng, nqo_Nkoo, nus_Latn, shn_Mymr, taq_Latn]
  methods: [auto]
  adapt: [none, bitext]
  pairs: [200, 1000, null]
adaptation-checked:
  - {tasks: [afrisenti], methods: [auto], shots: [0, 30, 100, 300], seeds: [0, 1, 2], sample: 500}
  - {tasks: [masakhanews], methods: [auto], shots: [0, 30, 100], seeds: [0, 1, 2]}

# Any number of emotions a row, from English alone
multi-label:
  - &multi_label
    tasks: [brighter]
    languages: [ig, jv, mr, rw, sw]
    methods: [auto, auto-unlabeled, probe]
  - {<<: *multi_label, methods: [auto], codebook: true}
  - {<<: *multi_label, methods: [vote], retrievers: [labse], k: [1, 5]}

# Entities and parts of speech, from English alone
tagging:
  - {tasks: [ner, ud-pos], methods: [vote]}
  - {tasks: [ner, ud-pos], methods: [finetune], models: [mbert, xlmr]}
  - {tasks: [ner, ud-pos], methods: [finetune], models: [mbert], freeze: [0]}
  - {tasks: [ner, ud-pos], methods: [feature-based], models: [mbert], examples: 4000}
  - {tasks: [ner, ud-pos], methods: [auto], adapt: [none, dictionary], seeds: [0, 1, 2]}

parsing:
  - {tasks: [ud-parse], methods: [finetune], models: [mbert, xlmr]}
  - {tasks: [ud-parse], methods: [auto], adapt: [none, dictionary], seeds: [0, 1, 2]}

# Tags carried over SIB-200's 701 sentence pairs, beside self-training on the same sentences
projection:
  - &projection
    tasks: [ud-pos, ud-parse]
    languages: [af, jv, ta, te, tl, uz, wo, yo]
    methods: [finetune, finetune-self-trained, finetune-projected]
    models: [labse]
    examples: 4000
  - {<<: *projection, tasks: [ner], languages: [sw, wo, yo]}
  - {tasks: [ud-pos, ud-parse], languages: [af, jv, ta, te, tl, uz, wo, yo], methods: [auto], adapt: [none, bitext]}
  - {tasks: [ner], languages: [sw, wo, yo], methods: [auto], adapt: [none, bitext]}

# Code-switching in fine-tuning, with the public dictionaries of languages that mBERT never saw
code-switching:
  tasks: [sib200]
  languages: [en, bam_Latn, ewe_Latn, lin_Latn, twi_Latn, wol_Latn]
  silver: [bam_Latn, ewe_Latn, lin_Latn, twi_Latn, wol_Latn]
  methods: [finetune, finetune-switched]
  batch: 16
  seeds: [0, 1, 2]

# Explicit alignment against the plain encoder. Only Wolof is new to mBERT.
realignment:
  - &realignment
    tasks: [ud-pos]
    languages: [en, te, yo, wo]
    methods: [finetune]
    models: [mbert, realigned-l2, realigned-weak, realigned-strong]
    examples: 4000
    epochs: 2
    seeds: [0, 1, 2]
  - &entities {<<: *realignment, tasks: [ner], languages: [en, sw, yo, wo]}
  - &topics {<<: *realignment, tasks: [sib200], languages: [en, sw, te, yo, wo], batch: 16, epochs: 3}
  - {<<: *realignment, methods: &mapped [feature-based, feature-based-mapped], models: [mbert]}
  - {<<: *entities, methods: *mapped, models: [mbert]}
  - {<<: *topics, methods: *mapped, models: [mbert]}

# Masked-LM training on a language's text, against its dictionary and bitext, and with them
continued-training:
  - &continued
    tasks: [sib200]
    languages: [bam_Latn]
    methods: [finetune]
    models: [mbert, continued-bm, continued-bm-switched]
    batch: 16
    seeds: [0, 1, 2]
  - {<<: *continued, languages: [nqo_Nkoo], models: [mbert, continued-nqo]}
  - {<<: *continued, methods: [auto], retrievers: [labse, continued-bm], adapt: [none, dictionary, bitext]}
  - {<<: *continued, methods: [auto], languages: [nqo_Nkoo], retrievers: [labse, continued-nqo], adapt: [none, bitext]}

# Bilingual pretraining from scratch, with its ablations. The models are in models.yaml.
pretraining:
  - &pretraining
    tasks: [ud-pos]
    languages: [en, en-copy]
    methods: [finetune]
    models: &copies
      - small-copy
      - small-copy-other-domain
      - small-copy-no-anchors
      - small-copy-extra-anchors
      - small-copy-separate-embeddings
      - small-copy-separate-1
      - small-copy-separate-2
    freeze: 2
    epochs: 3
    rate: 0.001
    seeds: [0, 1, 2]
  - <<: *pretraining
    languages: [en, af]
    models: &real_pairs [small-af, small-af-no-anchors, small-af-separate-embeddings, small-af-separate-2]
  - {tasks: [sib200], languages: [en, en-copy], methods: [], models: *copies, encoders: true}
  - {tasks: [sib200], languages: [en, af], methods: [], models: *real_pairs, encoders: true}

# A monolingual model against a bilingual one as the corpus shrinks, both fine-tuned in the language itself
corpus-size:
  <<: *pretraining
  languages: [af]
  sources: [af]
  models: [small-af-2000-alone, small-af-500-alone, small-af-125-alone,
           small-af-2000-with-en, small-af-500-with-en, small-af-125-with-en]
  freeze: 0
  epochs: 10

# Source and target error along the line from the English model to the bilingual one
interpolation:
  - &interpolation
    tasks: [ud-pos]
    languages: [en, af]
    silver: [af]
    methods: [finetune-interpolated]
    mix: [-0.5, -0.25, 0, 0.25, 0.5, 0.75, 1, 1.25, 1.5]
    examples: 4000
    epochs: 2
    seeds: [0, 1, 2]
  - {<<: *interpolation, languages: [en, te], silver: [te]}
  - {<<: *interpolation, languages: [en, wo], silver: [wo]}
