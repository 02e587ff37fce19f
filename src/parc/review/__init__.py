"""After labelling: rows for a speaker to check, their answers, and figures that those correct."""
