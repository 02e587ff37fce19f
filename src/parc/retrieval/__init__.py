"""Embeddings, and exact nearest neighbours."""
