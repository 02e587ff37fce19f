"""All prompts of one test set, pattern and model, for every method and k.

Pool rows are self-predicted here too: the model is loaded already, and the cache shares them between languages.
"""

import polars as pl

from parc.datasets.rows import joined, read_shard, write_table
from parc.methods.prompting import PROMPTING
from parc.prompts.prompter import Prompter
from parc.stages.answers import answer_all
from parc.stages.engine import engine_of
from parc.stages.job import Work


def score(work: Work) -> None:
    with engine_of(work) as engine:
        prompter = Prompter(engine, **work["prompt"])
        table = answer_all(work, PROMPTING, prompter)
        texts = joined(read_shard(**work["queries"])).drop_nulls().to_list()
        unknown = engine.unknown_rate(prompter.model, texts, work["queries"]["rows"])
    write_table(table.with_columns(unknown_rate=pl.lit(unknown)), work.output)
