"""The Snakemake workflow. `planning` says what each job is to do, `rules` tells Snakemake, and `stages` do it."""

from parc.storage.places import SHIPPED

SNAKEFILE = str(SHIPPED / "Snakefile")  # for Snakemake's `module`
