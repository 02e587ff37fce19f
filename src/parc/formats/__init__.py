"""Readers and writers of the tables that people really save. `reading` and `writing` are the ways in."""
