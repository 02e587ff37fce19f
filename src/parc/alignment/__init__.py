"""Mapping one language's vectors onto another's."""
