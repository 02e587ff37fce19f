"""The config: `schema` is its form, and `load` lays the user's over the shipped definitions."""
