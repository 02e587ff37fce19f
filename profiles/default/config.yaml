# Applies to every run, and overrides --profile key by key: keep cores and resources out of it.
scheduler: greedy  # the default scheduler stalls on large grids
rerun-incomplete: true
