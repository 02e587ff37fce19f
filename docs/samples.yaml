# The sample sizes behind the figures in results.md, in rows a language. Pass it with --configfile.
experiments:
  table1-prompts: {sample: 200}
  table1-finetune: {sample: 30}
  effect-of-k: {sample: 10}
  languages: {sample: 60}
  robustness: {sample: 15}
  unseen: {sample: 30}
  translation: {sample: 200}
  patterns: {sample: 8}
  conc: {sample: 10}
  auto: {sample: 500}
  descriptions: {sample: 500}
  pairs: {sample: 400}
  finetuned: {sample: 100, examples: 800, epochs: 2}
  transfer: {sample: 70, examples: 350, silver: [mn, sw]}
  encoders: {examples: 350}
  alignment: {sample: 500}
  single-texts: {sample: 200, examples: 2000}
