# snakemake --profile profiles/generic
# For any scheduler whose submit command takes a script and prints the job's id. As shipped, it speaks PBS Pro.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  qsub -V -l select=1:ncpus={threads}:mem={resources.mem_mb}mb:ngpus={resources.gpu}
  -l walltime=$(({resources.runtime} * 60))
cluster-generic-cancel-cmd: qdel
jobs: 32
latency-wait: 60
retries: 2
scheduler: greedy
rerun-incomplete: true

# Retrieval takes seconds, so up to eight such jobs go to the scheduler as one.
groups: {retrieve: retrieve}
group-components: {retrieve: 8}

# In MB and minutes, and each retry asks for more. The rules that run a model ask for one GPU themselves.
default-resources:
  gpu: 0
  mem_mb: attempt * 2000
  runtime: attempt * 20

set-threads: {train_model: 4, embed: 4, procrustes: 4, align_words: 4, score: 4, fit: 4, teach: 4, predict: 4, encoders: 4, retrieve: 1}

set-resources:
  train_model: {mem_mb: attempt * 16000, runtime: attempt * 240}
  embed: {mem_mb: attempt * 8000, runtime: attempt * 30}
  procrustes: {mem_mb: attempt * 8000, runtime: attempt * 20}
  align_words: {mem_mb: attempt * 8000, runtime: attempt * 20}
  retrieve: {mem_mb: attempt * 1500, runtime: attempt * 15}
  score: {mem_mb: attempt * 8000, runtime: attempt * 120}
  fit: {mem_mb: attempt * 14000, runtime: attempt * 60}
  teach: {mem_mb: attempt * 12000, runtime: attempt * 60}
  predict: {mem_mb: attempt * 12000, runtime: attempt * 60}
  encoders: {mem_mb: attempt * 8000, runtime: attempt * 60}
  translate: {mem_mb: attempt * 6000, runtime: attempt * 240}
  validate: {mem_mb: attempt * 6000, runtime: attempt * 20}
