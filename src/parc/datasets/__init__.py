"""Rows of the one schema: from users' files and from public data. Labels, languages and normalised text."""
