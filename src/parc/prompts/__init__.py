"""From a pattern and rows to token ids, and on to label probabilities."""
