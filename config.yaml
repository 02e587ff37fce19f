# yaml-language-server: $schema=config.schema.json
# What `snakemake --cores 8 --resources gpu=1` builds. docs/config.md lists every key.
version: 1

# Experiments to build: your own from below, or shipped ones from resources/experiments.yaml.
run: [demo]

# auto takes bf16 or fp16 where the hardware has it. Choose fp32 to compare with another program digit by digit.
precision: auto

# Local copies of the public data sets. Without it they are downloaded.
# mirror: /data/parc-mirror

# Your own task and experiment:
# tasks:
#   tickets:
#     labels: {billing: Money, outage: Network}   # label: its word
#     patterns: {p0: "{text} Topic: {mask}"}
#     pool: {en: data/pool.csv}                   # columns text and label
#     test: {sw: data/sw.csv}
# experiments:
#   mine:
#     tasks: [tickets]
#     methods: [direct, vote, parc-labeled, parc-unlabeled]
#     k: [1, 3]
