# snakemake --profile profiles/slurm
# Add your cluster's slurm_account and slurm_partition under default-resources. docs/clusters.md has the rest.
executor: slurm
jobs: 32
latency-wait: 60
retries: 2
scheduler: greedy
rerun-incomplete: true
slurm-init-seconds-before-status-checks: 10

# Each retry asks for more. The rules that run a model ask for one GPU themselves.
default-resources:
  mem_mb: attempt * 2000
  runtime: attempt * 20

set-threads: {embed: 4, score: 4, fit: 4, retrieve: 4}

set-resources:
  embed: {mem_mb: attempt * 4000, runtime: attempt * 30}
  fit: {mem_mb: attempt * 6000, runtime: attempt * 60}
  retrieve: {mem_mb: attempt * 3000, runtime: attempt * 20}
  score: {mem_mb: attempt * 6000, runtime: attempt * 120}
  translate: {mem_mb: attempt * 6000, runtime: attempt * 240}
  validate: {mem_mb: attempt * 4000, runtime: attempt * 20}
