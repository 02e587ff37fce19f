"""Sentences whose words have tags: what they are in memory, and how they are read and written."""
