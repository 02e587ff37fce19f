"""`parc.Classifier`, and all that it shares with `parc classify`: settings, data, the fitted method and saving."""
