"""Labelling outside the workflow. `labeller` serves both `parc classify` and `parc.Classifier`."""
