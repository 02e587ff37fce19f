"""All that depends on the kind of answer. One module a kind."""
