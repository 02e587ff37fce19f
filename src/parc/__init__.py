"""Classify text in low-resource languages with no labelled data in those languages."""
