"""The kinds of task that have an answer for each word. `datasets/words/sentences.py` says how a row holds a sentence."""
