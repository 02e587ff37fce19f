"""Linear classifiers on sentence embeddings: the probe, and both kinds of auto."""
