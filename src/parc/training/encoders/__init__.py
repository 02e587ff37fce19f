"""Training an encoder itself, with no task: as a masked LM on text, or to align words with their translations."""
