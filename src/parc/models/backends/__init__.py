"""The forward passes, in torch: on packed tokens, through transformers, or through sentence-transformers."""
