"""Rotations of one language's vectors onto another's, links between words, and projection of tags along those."""
