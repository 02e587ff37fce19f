"""Metrics, statistics, the similarity of languages, and the analyses of encoders."""
