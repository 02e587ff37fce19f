"""Translators, the store of their translations, and checks of translated sets."""
