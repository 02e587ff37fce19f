"""A bitext, to the rotation that takes a language's embeddings to the pool's."""

from parc.datasets.rows import joined, read_table, usable
from parc.methods.bitext import alignment_from
from parc.stages.engine import engine_of
from parc.stages.job import Work
from parc.storage.arrays import write_arrays


def align(work: Work) -> None:
    pairs = usable(read_table(work["own"]))
    if "other" in work.settings:
        other = usable(read_table(work["other"]))
        pairs = pairs.select("id", text=joined(pairs)).join(
            other.select("id", text_b=joined(other)), on="id", maintain_order="left"
        )
    with engine_of(work) as engine:
        write_arrays(alignment_from(engine, work["model"], pairs), work.output)
