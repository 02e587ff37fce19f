"""Metrics, statistics and language features."""
