"""The kinds of task that have an answer for each word. A row is a sentence: see `datasets/words/`."""
