"""Exact nearest neighbours, without the pool rows that a query may not use."""
