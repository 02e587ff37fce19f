"""Schemas, readers, atomic writes and the content cache."""
