import tiny
from tiny_training import ROWS, TASK, TEXTS, per_query_examples, prompter

from parc.models.engine import Engine
from parc.training.per_query import score_after_finetuning
from parc.workflow.stubs import STEP_TOKENS, CostEstimate, DryRunEngine


def test_a_dry_run_counts_once_what_would_be_computed(tmp_path, bert, retriever):
    estimate = CostEstimate()
    real = Engine(None, "fp32", device="cpu", prefixes={retriever: "the "})
    for _ in range(2):
        engine = DryRunEngine(estimate, real, tmp_path)
        assert engine.embed(retriever, TEXTS).shape == (10, 32)
        prompting = prompter(engine, bert)
        assert prompting.direct(ROWS[:4])[0].shape == (4, 2)
        examples = per_query_examples(engine, bert)
        assert score_after_finetuning(engine, bert, TASK, examples, prompting.builder.label_ids, "").shape == (3, 2)
    assert engine.hardware == real.hardware
    assert estimate.items == {("texts", retriever): 10, ("prompts", bert): 4, ("per-query fine-tunings", bert): 3}
    assert estimate.tokens["texts", retriever] == 10 * (12 + 1 + 2)  # the words, the prefix and the special tokens
    assert estimate.tokens["per-query fine-tunings", bert] > 5 * STEP_TOKENS
    assert estimate.loads == 2
    assert all(estimate.seconds(work) > 0 for work in estimate.items)


def test_a_dry_run_does_not_ask_the_library_what_it_would_cut(tmp_path):
    engine = DryRunEngine(CostEstimate(), Engine(None), None)
    assert not engine.too_long([tiny.save_retriever(tmp_path, pooling="max")], TEXTS).any()
