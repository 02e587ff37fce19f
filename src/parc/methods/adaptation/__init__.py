"""Learn from what a user has in a language that the encoders hardly know: a dictionary, a bitext or checked rows."""
