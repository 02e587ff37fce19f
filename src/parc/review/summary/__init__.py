"""`parc summary`: each label's share, accuracy and a confidence threshold, from a labelled file and a random sample."""
