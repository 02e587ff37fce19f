"""Zero-shot transfer: train on the pool, choose the checkpoint on held-out pool rows, and predict any language."""
